apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: kettle.v1.2.0
spec:
  version: 1.2.0
  replaces: kettle.v1.1.0
  installModes:
    - {type: OwnNamespace, supported: false}
    - {type: AllNamespaces, supported: true}
  customresourcedefinitions:
    owned:
      - {name: kettles.example.com, version: v1, kind: Kettle}
  install:
    strategy: deployment
    spec:
      deployments:
        - name: kettle
          spec:
            template:
              spec:
                containers:
                  - {name: manager, image: "registry.example/kettle-manager:1.2.0"}
