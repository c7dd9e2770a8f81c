# The order does not matter. The installer fills in the namespace and the image.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-operator
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: shop-operator}
  template:
    metadata:
      labels: {app.kubernetes.io/name: shop-operator}
    spec:
      serviceAccountName: shop-operator
      containers:
      - name: operator
        imagePullPolicy: Always
        env:
        - name: POD_NAME
          valueFrom: {fieldRef: {fieldPath: metadata.name}}
        - name: POD_NAMESPACE
          valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: shop-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: shop-operator}
subjects:
- {kind: ServiceAccount, name: shop-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: shop-operator
rules:
- {apiGroups: [shop.example.com], resources: [shops], verbs: [get, list, watch]}
- {apiGroups: [shop.example.com], resources: [shops/status], verbs: [update]}
