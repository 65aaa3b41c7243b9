schema: olm.package
name: ledger
defaultChannel: "1.10"
---
schema: olm.channel
package: ledger
name: "1.9"
entries:
  - name: ledger.v1.9.0
---
schema: olm.channel
package: ledger
name: "1.10"
entries:
  - name: ledger.v1.10.0
    skipRange: ">=1.9.0 <1.10.0"
---
schema: olm.bundle
package: ledger
name: ledger.v1.9.0
image: registry.example/ledger:1.9.0
properties:
  - type: olm.package
    value: {packageName: ledger, version: 1.9.0}
  - type: olm.gvk
    value: {group: ledger.example.com, version: v1, kind: Database}
---
schema: olm.bundle
package: ledger
name: ledger.v1.10.0
image: registry.example/ledger:1.10.0
properties:
  - type: olm.package
    value: {packageName: ledger, version: 1.10.0}
  - type: olm.gvk
    value: {group: ledger.example.com, version: v1, kind: Database}
