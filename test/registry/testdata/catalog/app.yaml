# The ConfigMap in ../cluster.yaml holds these two packages too.
schema: olm.package
name: app
defaultChannel: stable
---
schema: olm.channel
package: app
name: stable
entries:
  - name: app.v1.0.0
  - {name: app.v1.2.0, replaces: app.v1.0.0, skips: [app.v1.1.0], skipRange: "<1.0.0"}
---
schema: olm.bundle
package: app
name: app.v1.0.0
image: registry.example/app:1.0.0
properties:
  - {type: olm.package, value: {packageName: app, version: 1.0.0}}
---
schema: olm.bundle
package: app
name: app.v1.2.0
image: registry.example/app:1.2.0
properties:
  - {type: olm.package, value: {packageName: app, version: 1.2.0}}
  - {type: olm.gvk.required, value: {group: example.com, version: v1, kind: Database}}
---
schema: olm.package
name: db
defaultChannel: stable
---
schema: olm.channel
package: db
name: stable
entries:
  - name: db.v1.0.0
---
schema: olm.bundle
package: db
name: db.v1.0.0
image: registry.example/db:1.0.0
properties:
  - {type: olm.package, value: {packageName: db, version: 1.0.0}}
  - {type: olm.gvk, value: {group: example.com, version: v1, kind: Database}}
