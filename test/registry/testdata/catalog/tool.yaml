# Every kind of requirement and deprecation, a bundle in two channels, and an inline one.
schema: olm.package
name: tool
defaultChannel: stable
---
schema: olm.channel
package: tool
name: stable
entries:
  - name: tool.v1.0.0
---
schema: olm.channel
package: tool
name: fast
entries:
  - name: tool.v1.0.0
  - {name: tool.v2.0.0, replaces: tool.v1.0.0}
---
schema: olm.bundle
package: tool
name: tool.v1.0.0
image: registry.example/tool:1.0.0
properties:
  - {type: olm.package.required, value: {packageName: app, versionRange: ">=1.0.0 <2.0.0"}}
  - {type: olm.constraint, value: {failureMessage: needs an old app, package: {packageName: app, versionRange: "<1.2.0"}}}
  - {type: olm.package, value: {packageName: tool, version: 1.0.0}}
  - {type: olm.gvk.required, value: {group: example.com, version: v1, kind: Database}}
  - {type: olm.label, value: {label: handy}}
  - {type: example.com/unknown, value: [1, 2]}
---
schema: olm.bundle
package: tool
name: tool.v2.0.0
image: ""
properties:
  - {type: olm.package, value: {packageName: tool, version: 2.0.0}}
  - {type: olm.label.required, value: {label: absent}}
  - {type: olm.maxOpenShiftVersion, value: "4.20"}
  - type: olm.bundle.object # a CSV with minKubeVersion 1.30.0
    value:
      data: eyJhcGlWZXJzaW9uIjoib3BlcmF0b3JzLmNvcmVvcy5jb20vdjFhbHBoYTEiLCJraW5kIjoiQ2x1c3RlclNlcnZpY2VWZXJzaW9uIiwibWV0YWRhdGEiOnsibmFtZSI6InRvb2wudjIuMC4wIn0sInNwZWMiOnsibWluS3ViZVZlcnNpb24iOiIxLjMwLjAifX0=
---
schema: olm.deprecations
package: tool
entries:
  - reference: {schema: olm.package}
    message: |
      Use another tool.
  - reference: {schema: olm.channel, name: fast}
    message: Use stable.
  - reference: {schema: olm.bundle, name: tool.v1.0.0}
    message: It is old.
