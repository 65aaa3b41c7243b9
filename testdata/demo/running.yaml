# A healthy cluster, less the fields that do not matter.
apiVersion: v1
items:
- apiVersion: operators.coreos.com/v1alpha1
  kind: CatalogSource
  metadata: {name: main, namespace: olm, creationTimestamp: "2025-03-01T09:00:00Z"}
  spec: {image: "registry.example/catalog:latest", sourceType: grpc}
  status:
    connectionState: {lastObservedState: READY, lastConnect: "2025-03-01T09:00:20Z"}
- apiVersion: operators.coreos.com/v1
  kind: OperatorGroup
  metadata: {name: default, namespace: retail, creationTimestamp: "2025-03-01T09:00:00Z"}
- apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {name: ledger, namespace: retail, creationTimestamp: "2025-03-01T09:01:00Z"}
  spec: {channel: "1.9", name: ledger, source: main, sourceNamespace: olm}
  status:
    currentCSV: ledger.v1.9.0
    installPlanRef: {name: install-b4m8q, namespace: retail}
    installedCSV: ledger.v1.9.0
    lastUpdated: "2025-03-01T09:01:30Z"
    state: AtLatestKnown
- apiVersion: operators.coreos.com/v1alpha1
  kind: InstallPlan
  metadata: {name: install-b4m8q, namespace: retail, creationTimestamp: "2025-03-01T09:01:05Z"}
  spec: {approval: Automatic, approved: true, clusterServiceVersionNames: [ledger.v1.9.0]}
  status: {phase: Complete}
- apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  metadata:
    name: ledger.v1.9.0
    namespace: retail
    creationTimestamp: "2025-03-01T09:01:10Z"
    annotations:
      operatorframework.io/properties: '{"properties":[{"type":"olm.package","value":{"packageName":"ledger","version":"1.9.0"}}]}'
  spec:
    install: {strategy: deployment, spec: {deployments: [{name: ledger}]}}
    installModes: [{type: AllNamespaces, supported: true}]
    version: 1.9.0
  status: {phase: Succeeded}
kind: List
