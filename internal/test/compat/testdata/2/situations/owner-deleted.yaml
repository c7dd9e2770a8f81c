- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T14:04:18Z"
    deletionGracePeriodSeconds: 0
    deletionTimestamp: "2026-12-29T14:04:19Z"
    finalizers:
    - example.com/children
    name: owner
    namespace: owner-deleted
    resourceVersion: "307"
    uid: dedefd28-896f-4235-b13d-364ab7adeb93
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: Shows whether ConfigMap owner-deleted/owner is deleted
        with --cascade=orphan. It goes along with that.
    creationTimestamp: "2026-12-29T14:04:18Z"
    labels:
      workloadkit/finalizer: 1ca51e681d97e6fc77f7fe9d7fb87a97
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
            k:{"uid":"dedefd28-896f-4235-b13d-364ab7adeb93"}: {}
      manager: shop-operator
      operation: Update
      time: "2026-12-29T14:04:18Z"
    name: workloadkit-finalizer-238eab124cce81b949c4
    namespace: owner-deleted
    ownerReferences:
    - apiVersion: v1
      kind: ConfigMap
      name: owner
      uid: dedefd28-896f-4235-b13d-364ab7adeb93
    resourceVersion: "301"
    uid: 8d543014-d2de-4b26-9784-ff9b565418cb
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.2db6db20
    creationTimestamp: "2026-12-29T14:04:18Z"
    labels:
      workloadkit/set: 1ca51e681d97e6fc77f7fe9d7fb87a97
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
      time: "2026-12-29T14:04:18Z"
    name: owner-deleted
    resourceVersion: "304"
    uid: d52b6a5b-3e2e-4e52-82e7-a7bc56477f28
  rules: null
