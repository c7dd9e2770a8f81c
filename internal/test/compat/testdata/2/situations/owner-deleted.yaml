- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T15:03:09Z"
    deletionGracePeriodSeconds: 0
    deletionTimestamp: "2026-12-29T15:03:09Z"
    finalizers:
    - example.com/children
    name: owner
    namespace: owner-deleted
    resourceVersion: "324"
    uid: 6c47beca-c502-4071-a0d8-ae7c8502f763
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: Shows whether ConfigMap owner-deleted/owner is deleted
        with --cascade=orphan. It goes along with that.
    creationTimestamp: "2026-12-29T15:03:09Z"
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
            k:{"uid":"6c47beca-c502-4071-a0d8-ae7c8502f763"}: {}
      manager: shop-operator
      operation: Update
      time: "2026-12-29T15:03:09Z"
    name: workloadkit-finalizer-b4a9e7ff7fb8c69d87c5
    namespace: owner-deleted
    ownerReferences:
    - apiVersion: v1
      kind: ConfigMap
      name: owner
      uid: 6c47beca-c502-4071-a0d8-ae7c8502f763
    resourceVersion: "319"
    uid: 6b02c03d-3c57-4182-92b7-cb61f94b4f21
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.2db6db20
    creationTimestamp: "2026-12-29T15:03:09Z"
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
      time: "2026-12-29T15:03:09Z"
    name: owner-deleted
    resourceVersion: "321"
    uid: fa52af2d-63ff-4636-b559-3ad7988687fa
  rules: null
