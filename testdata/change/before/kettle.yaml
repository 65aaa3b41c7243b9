schema: olm.package
name: kettle
defaultChannel: stable
---
schema: olm.channel
package: kettle
name: stable
entries:
  - name: kettle.v1.0.0
  - name: kettle.v1.1.0
    replaces: kettle.v1.0.0
---
schema: olm.channel
package: kettle
name: v1.0
entries:
  - name: kettle.v1.0.0
---
schema: olm.bundle
package: kettle
name: kettle.v1.0.0
image: registry.example/kettle:1.0.0
properties:
  - type: olm.package
    value: {packageName: kettle, version: 1.0.0}
  - type: olm.csv.metadata
    value:
      installModes:
        - {type: OwnNamespace, supported: true}
        - {type: AllNamespaces, supported: true}
---
schema: olm.bundle
package: kettle
name: kettle.v1.1.0
image: registry.example/kettle:1.1.0
properties:
  - type: olm.package
    value: {packageName: kettle, version: 1.1.0}
  - type: olm.csv.metadata
    value:
      installModes:
        - {type: OwnNamespace, supported: true}
        - {type: AllNamespaces, supported: true}
