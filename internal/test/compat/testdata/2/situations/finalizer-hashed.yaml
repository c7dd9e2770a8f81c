- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T15:03:09Z"
    finalizers:
    - example.com/set.cca634683a3b7fe853e4
    name: owner
    namespace: finalizer-hashed
    resourceVersion: "313"
    uid: d7be2224-2f64-4148-9260-5088176199fc
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: Shows whether ConfigMap finalizer-hashed/owner is
        deleted with --cascade=orphan. It goes along with that.
    creationTimestamp: "2026-12-29T15:03:09Z"
    labels:
      workloadkit/finalizer: 3cc7d979d0f9e489a97d069856b67610
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubernetes.io/description: {}
          f:labels:
            .: {}
            f:workloadkit/finalizer: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"d7be2224-2f64-4148-9260-5088176199fc"}: {}
      manager: shop-operator
      operation: Update
      time: "2026-12-29T15:03:09Z"
    name: workloadkit-finalizer-255887417513df7bbd95
    namespace: finalizer-hashed
    ownerReferences:
    - apiVersion: v1
      kind: ConfigMap
      name: owner
      uid: d7be2224-2f64-4148-9260-5088176199fc
    resourceVersion: "312"
    uid: 83f987b2-bf1d-4063-9d90-0d8c562e9736
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.e2f947a6
    creationTimestamp: "2026-12-29T15:03:09Z"
    labels:
      workloadkit/set: 3cc7d979d0f9e489a97d069856b67610
    managedFields:
    - apiVersion: rbac.authorization.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/digest: {}
          f:labels:
            f:workloadkit/set: {}
      manager: shop-operator
      operation: Apply
      time: "2026-12-29T15:03:09Z"
    name: finalizer-hashed
    resourceVersion: "314"
    uid: 2dee1495-0024-4ea4-b897-516016a5f24d
  rules: null
