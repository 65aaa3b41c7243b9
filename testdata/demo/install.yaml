# A new Subscription, whose operator needs two others.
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
