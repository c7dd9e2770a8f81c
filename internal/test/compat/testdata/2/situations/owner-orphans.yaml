- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T14:04:19Z"
    deletionGracePeriodSeconds: 0
    deletionTimestamp: "2026-12-29T14:04:19Z"
    finalizers:
    - example.com/children
    name: owner
    namespace: owner-orphans
    resourceVersion: "319"
    uid: 4f31a582-cfa7-436f-bcc7-56d844e294cf
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: Shows whether ConfigMap owner-orphans/owner is deleted
        with --cascade=orphan. It goes along with that.
    creationTimestamp: "2026-12-29T14:04:19Z"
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
      time: "2026-12-29T14:04:19Z"
    name: workloadkit-finalizer-4a25cdcd8ccdab9c0a6d
    namespace: owner-orphans
    resourceVersion: "318"
    uid: 13f7c2f6-b4f1-418b-a54c-3b6ea09c3ded
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.d206d5ac
    creationTimestamp: "2026-12-29T14:04:19Z"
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
      time: "2026-12-29T14:04:19Z"
    name: owner-orphans
    resourceVersion: "314"
    uid: 7467d70d-555d-4cda-bf83-fc1523dcde83
  rules: null
