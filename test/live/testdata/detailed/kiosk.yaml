# ListBundles leaves out each bundle's minKubeVersion and related images.
schema: olm.package
name: kiosk
defaultChannel: stable
---
schema: olm.channel
package: kiosk
name: stable
entries: [{name: kiosk.v1}, {name: kiosk.v2, replaces: kiosk.v1}]
---
schema: olm.bundle
package: kiosk
name: kiosk.v1
image: registry.example/kiosk:1
properties:
  - {type: olm.package, value: {packageName: kiosk, version: 1.0.0}}
  - {type: olm.csv.metadata, value: {minKubeVersion: 1.20.0}}
relatedImages: [{name: web, image: "registry.example/kiosk-web:1"}]
---
schema: olm.bundle
package: kiosk
name: kiosk.v2
image: registry.example/kiosk:2
properties:
  - {type: olm.package, value: {packageName: kiosk, version: 2.0.0}}
  - {type: olm.csv.metadata, value: {minKubeVersion: 1.99.0}}
relatedImages: [{name: web, image: "registry.example/kiosk-web:2"}]
