# A cluster as kubectl prints it, less the fields that do not matter.
apiVersion: v1
items:
- apiVersion: operators.coreos.com/v1alpha1
  kind: CatalogSource
  metadata: {name: main, namespace: olm}
  spec: {image: "registry.example/catalog:latest", sourceType: grpc}
- apiVersion: operators.coreos.com/v1
  kind: OperatorGroup
  metadata: {name: default, namespace: retail}
- apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {name: courier, namespace: retail}
  spec: {channel: stable, name: courier, source: main, sourceNamespace: olm}
- apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {name: ledger, namespace: retail}
  spec: {channel: stable, name: ledger, source: main, sourceNamespace: olm}
  status: {currentCSV: ledger.v1.9.0, installedCSV: ledger.v1.9.0}
- apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  metadata: {name: ledger.v1.9.0, namespace: retail}
  spec:
    customresourcedefinitions:
      owned:
      - {kind: Database, name: databases.ledger.example.com, version: v1}
    displayName: ledger
    install: {strategy: deployment}
    version: 1.9.0
  status: {phase: Succeeded}
kind: List
