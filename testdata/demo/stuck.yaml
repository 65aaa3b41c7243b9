# A cluster whose upgrade of ledger is stuck, less the fields that do not matter.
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
  spec: {channel: "1.10", name: ledger, source: main, sourceNamespace: olm}
  status:
    conditions:
    - type: ResolutionFailed
      status: "True"
      reason: ConstraintsNotSatisfiable
      message: >-
        constraints not satisfiable: @existing/retail//ledger.v1.9.0 and @existing/retail//ledger.v1.10.0 originate from
        package ledger, clusterserviceversion ledger.v1.9.0 exists and is not referenced by a subscription, subscription
        ledger exists, subscription ledger requires @existing/retail//ledger.v1.10.0
    currentCSV: ledger.v1.10.0
    installPlanRef: {name: install-x7k2p, namespace: retail}
    installedCSV: ledger.v1.10.0
    lastUpdated: "2025-06-01T12:00:10Z"
    state: AtLatestKnown
- apiVersion: operators.coreos.com/v1alpha1
  kind: InstallPlan
  metadata: {name: install-x7k2p, namespace: retail, creationTimestamp: "2025-06-01T12:00:00Z"}
  spec: {approval: Automatic, approved: true, clusterServiceVersionNames: [ledger.v1.10.0]}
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
  status: {phase: Replacing, reason: BeingReplaced}
- apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  metadata:
    name: ledger.v1.10.0
    namespace: retail
    creationTimestamp: "2025-06-01T12:00:05Z"
    annotations:
      operatorframework.io/properties: '{"properties":[{"type":"olm.package","value":{"packageName":"ledger","version":"1.10.0"}}]}'
  spec:
    install: {strategy: deployment, spec: {deployments: [{name: ledger}]}}
    installModes: [{type: AllNamespaces, supported: true}]
    replaces: ledger.v1.9.0
    version: 1.10.0
  status:
    phase: Failed
    reason: InstallComponentFailed
    message: 'install strategy failed: Deployment.apps "ledger" is invalid: spec.selector: Invalid value: {"app":"ledger"}: field is immutable'
    lastTransitionTime: "2025-06-01T12:00:08Z"
kind: List
