# A Subscription that was recreated on a new channel. Its old CSV is still there.
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata: {name: default, namespace: demo}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: ledger, namespace: demo}
spec:
  name: ledger
  channel: "1.10"
  source: main
  sourceNamespace: olm
status:
  lastUpdated: "2026-01-05T09:00:00Z"
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: ledger.v1.9.0
  namespace: demo
  annotations:
    operatorframework.io/properties: >-
      {"properties": [
      {"type": "olm.package", "value": {"packageName": "ledger", "version": "1.9.0"}},
      {"type": "olm.gvk", "value": {"group": "ledger.example.com", "version": "v1", "kind": "Database"}}]}
spec:
  displayName: ledger
  version: 1.9.0
  install: {strategy: deployment}
status:
  phase: Succeeded
