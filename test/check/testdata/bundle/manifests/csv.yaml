apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: oak-v1.0.0-2
  annotations:
    olm.properties: '[{"type": "olm.gvk", "value": {"group": "example.com", "version": "v1", "kind": "Acorn"}}, {"type": "tier", "value": 1}]'
spec:
  version: 1.0.0
  release: 2
  customresourcedefinitions:
    required: [{name: soils.ground.example.com, version: v1, kind: Soil}]
  apiservicedefinitions:
    owned: [{name: rings, group: metrics.example.com, version: v1, kind: Ring}]
    required: [{name: rains, group: sky.example.com, version: v2, kind: Rain}]
