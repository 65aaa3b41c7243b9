apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  name: leaves.example.com
spec:
  group: example.com
  version: v1alpha1
  names: {kind: Leaf, plural: leaves}
