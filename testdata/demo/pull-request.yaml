apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: ledger, namespace: retail}
spec: {channel: "1.11", name: ledger, source: main, sourceNamespace: olm}
