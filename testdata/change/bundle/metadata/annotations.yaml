annotations:
  operators.operatorframework.io.bundle.mediatype.v1: registry+v1
  operators.operatorframework.io.bundle.package.v1: kettle
  operators.operatorframework.io.bundle.channels.v1: stable
