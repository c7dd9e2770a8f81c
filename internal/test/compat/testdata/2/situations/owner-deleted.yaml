- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T14:22:40Z"
    deletionGracePeriodSeconds: 0
    deletionTimestamp: "2026-12-29T14:22:41Z"
    finalizers:
    - example.com/children
    name: owner
    namespace: owner-deleted
    resourceVersion: "593"
    uid: 4e31955a-6428-406e-8579-8a447b44844c
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: Shows whether ConfigMap owner-deleted/owner is deleted
        with --cascade=orphan. It goes along with that.
    creationTimestamp: "2026-12-29T14:22:40Z"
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
            k:{"uid":"4e31955a-6428-406e-8579-8a447b44844c"}: {}
      manager: shop-operator
      operation: Update
      time: "2026-12-29T14:22:40Z"
    name: workloadkit-finalizer-fd7b2bb10497217fab0d
    namespace: owner-deleted
    ownerReferences:
    - apiVersion: v1
      kind: ConfigMap
      name: owner
      uid: 4e31955a-6428-406e-8579-8a447b44844c
    resourceVersion: "588"
    uid: 820a159c-9840-4cb5-9fcf-e01b88509467
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.2db6db20
    creationTimestamp: "2026-12-29T14:22:40Z"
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
      time: "2026-12-29T14:22:40Z"
    name: owner-deleted
    resourceVersion: "590"
    uid: cb17e934-70b7-431e-9d57-c34beea3e50a
  rules: null
