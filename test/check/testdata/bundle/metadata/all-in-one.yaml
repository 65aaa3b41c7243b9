annotations:
  operators.operatorframework.io.bundle.package.v1: oak
  operators.operatorframework.io.bundle.channels.v1: stable,fast
properties:
  - {type: evergreen, value: no}
dependencies:
  - {type: olm.label, value: {label: sunny}}
  - {type: olm.gvk, value: {group: ground.example.com, version: v1, kind: Soil}}
  - {type: olm.constraint, value: {failureMessage: needs elm, package: {packageName: elm, versionRange: ">1.0.0"}}}
