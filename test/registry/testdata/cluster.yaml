apiVersion: v1
kind: ConfigMap
metadata: {namespace: olm, name: main}
data:
  packages: |
    - {packageName: app, channels: [{name: stable, currentCSV: app.v1.2.0}]}
    - {packageName: db, channels: [{name: stable, currentCSV: db.v1.0.0}]}
  customResourceDefinitions: |
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: databases.example.com}
      spec:
        group: example.com
        names: {plural: databases, kind: Database}
        versions: [{name: v1}]
  clusterServiceVersions: |
    - apiVersion: operators.coreos.com/v1alpha1
      kind: ClusterServiceVersion
      metadata: {name: app.v1.0.0}
      spec: {version: 1.0.0}
    - apiVersion: operators.coreos.com/v1alpha1
      kind: ClusterServiceVersion
      metadata: {name: app.v1.2.0, annotations: {olm.skipRange: "<1.0.0"}}
      spec:
        version: 1.2.0
        replaces: app.v1.0.0
        skips: [app.v1.1.0]
        customresourcedefinitions:
          required: [{name: databases.example.com, version: v1, kind: Database}]
    - apiVersion: operators.coreos.com/v1alpha1
      kind: ClusterServiceVersion
      metadata: {name: db.v1.0.0}
      spec:
        version: 1.0.0
        customresourcedefinitions:
          owned: [{name: databases.example.com, version: v1, kind: Database}]
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {namespace: fresh, name: app}
spec: {name: app, source: main, sourceNamespace: olm}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {namespace: older, name: app}
spec: {name: app, source: main, sourceNamespace: olm, startingCSV: app.v1.0.0}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {namespace: skipped, name: app}
spec: {name: app, source: main, sourceNamespace: olm}
status: {installedCSV: app.v1.1.0}
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {namespace: skipped, name: app.v1.1.0}
spec: {version: 1.1.0}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {namespace: ranged, name: app}
spec: {name: app, source: main, sourceNamespace: olm}
status: {installedCSV: app.v0.9.0}
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {namespace: ranged, name: app.v0.9.0}
spec: {version: 0.9.0}
