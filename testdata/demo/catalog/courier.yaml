schema: olm.package
name: courier
defaultChannel: stable
---
schema: olm.channel
package: courier
name: stable
entries:
  - name: courier.v0.4.0
---
schema: olm.bundle
package: courier
name: courier.v0.4.0
image: registry.example/courier:0.4.0
properties:
  - type: olm.package
    value: {packageName: courier, version: 0.4.0}
  - type: olm.gvk
    value: {group: courier.example.com, version: v1, kind: Queue}
