# An operator that is two releases behind its channel.
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata: {name: default, namespace: demo}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: shop, namespace: demo}
spec:
  name: shop
  channel: stable
  source: main
  sourceNamespace: olm
status:
  currentCSV: shop.v1.0.0
  installedCSV: shop.v1.0.0
  lastUpdated: "2026-01-05T09:00:00Z"
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: shop.v1.0.0
  namespace: demo
  annotations:
    operatorframework.io/properties: >-
      {"properties": [
      {"type": "olm.package", "value": {"packageName": "shop", "version": "1.0.0"}},
      {"type": "olm.gvk", "value": {"group": "shop.example.com", "version": "v1", "kind": "Storefront"}}]}
spec:
  displayName: shop
  version: 1.0.0
  install: {strategy: deployment}
status:
  phase: Succeeded
