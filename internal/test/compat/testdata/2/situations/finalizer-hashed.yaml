- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T14:22:30Z"
    finalizers:
    - example.com/set.cca634683a3b7fe853e4
    name: owner
    namespace: finalizer-hashed
    resourceVersion: "457"
    uid: 1b280b35-a82c-41b6-b62d-134da825f2b9
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: Shows whether ConfigMap finalizer-hashed/owner is
        deleted with --cascade=orphan. It goes along with that.
    creationTimestamp: "2026-12-29T14:22:31Z"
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
            k:{"uid":"1b280b35-a82c-41b6-b62d-134da825f2b9"}: {}
      manager: shop-operator
      operation: Update
      time: "2026-12-29T14:22:31Z"
    name: workloadkit-finalizer-69614fe810bb42839274
    namespace: finalizer-hashed
    ownerReferences:
    - apiVersion: v1
      kind: ConfigMap
      name: owner
      uid: 1b280b35-a82c-41b6-b62d-134da825f2b9
    resourceVersion: "456"
    uid: 17ecb1d9-6ce4-4216-93a6-b0060b44f724
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.e2f947a6
    creationTimestamp: "2026-12-29T14:22:31Z"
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
      time: "2026-12-29T14:22:31Z"
    name: finalizer-hashed
    resourceVersion: "458"
    uid: 508b3d57-79f6-482a-8ba2-1e092144e3b2
  rules: null
