apiVersion: v1
kind: Namespace
metadata: {name: olm}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: readers}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: opsolve-reader}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: readers}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tenants, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: opsolve-reader}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: tenants}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: catalog-readers, namespace: olm}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: opsolve-catalog-reader}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: catalog-readers}]
