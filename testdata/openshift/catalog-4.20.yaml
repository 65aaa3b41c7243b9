---
schema: olm.package
name: network
defaultChannel: stable
---
schema: olm.channel
package: network
name: stable
entries:
  - {name: network.v2.0.0}
---
schema: olm.bundle
package: network
name: network.v2.0.0
image: registry.example/network-bundle:2.0.0
properties:
  - {type: olm.package, value: {packageName: network, version: 2.0.0}}
---
schema: olm.package
name: backup
defaultChannel: stable
---
schema: olm.channel
package: backup
name: stable
entries:
  - {name: backup.v3.0.0}
---
schema: olm.bundle
package: backup
name: backup.v3.0.0
image: registry.example/backup-bundle:3.0.0
properties:
  - {type: olm.package, value: {packageName: backup, version: 3.0.0}}
  - {type: olm.maxOpenShiftVersion, value: "4.20"}
