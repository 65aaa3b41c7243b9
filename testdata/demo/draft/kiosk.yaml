# A catalog with a mistake in a skipRange. Its newest release needs an API from ../catalog.
schema: olm.package
name: kiosk
defaultChannel: stable
---
schema: olm.channel
package: kiosk
name: stable
entries:
  - name: kiosk.v1.0.0
  - name: kiosk.v1.1.0
    replaces: kiosk.v1.0.0
  - name: kiosk.v1.2.0
    replaces: kiosk.v1.1.0
    skips: [kiosk.v1.1.0]
    skipRange: <v1.2.0
---
schema: olm.bundle
package: kiosk
name: kiosk.v1.0.0
image: registry.example/kiosk:1.0.0
properties:
  - type: olm.package
    value: {packageName: kiosk, version: 1.0.0}
---
schema: olm.bundle
package: kiosk
name: kiosk.v1.1.0
image: registry.example/kiosk:1.1.0
properties:
  - type: olm.package
    value: {packageName: kiosk, version: 1.1.0}
---
schema: olm.bundle
package: kiosk
name: kiosk.v1.2.0
image: registry.example/kiosk:1.2.0
properties:
  - type: olm.package
    value: {packageName: kiosk, version: 1.2.0}
  - type: olm.gvk.required
    value: {group: courier.example.com, version: v1, kind: Queue}
