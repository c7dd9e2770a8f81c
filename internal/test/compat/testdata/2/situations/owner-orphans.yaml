- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T15:03:09Z"
    deletionGracePeriodSeconds: 0
    deletionTimestamp: "2026-12-29T15:03:09Z"
    finalizers:
    - example.com/children
    name: owner
    namespace: owner-orphans
    resourceVersion: "336"
    uid: f6fd97b3-e9fc-42f9-8e8c-8890dce946f3
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: Shows whether ConfigMap owner-orphans/owner is deleted
        with --cascade=orphan. It goes along with that.
    creationTimestamp: "2026-12-29T15:03:09Z"
    labels:
      workloadkit/finalizer: e56f3089699e37cb464f0bbb3daac808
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
      manager: shop-operator
      operation: Update
      time: "2026-12-29T15:03:09Z"
    name: workloadkit-finalizer-71afb8037dedc29b7e44
    namespace: owner-orphans
    resourceVersion: "335"
    uid: c7259176-dadd-4750-be25-89215f8342cc
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.d206d5ac
    creationTimestamp: "2026-12-29T15:03:09Z"
    labels:
      workloadkit/set: e56f3089699e37cb464f0bbb3daac808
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
    name: owner-orphans
    resourceVersion: "331"
    uid: f24f594f-3539-4d43-bb85-cf0037d47c69
  rules: null
