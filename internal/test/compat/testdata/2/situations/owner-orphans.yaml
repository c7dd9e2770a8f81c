- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T14:22:41Z"
    deletionGracePeriodSeconds: 0
    deletionTimestamp: "2026-12-29T14:22:42Z"
    finalizers:
    - example.com/children
    name: owner
    namespace: owner-orphans
    resourceVersion: "605"
    uid: 74d73c40-f66f-468c-b165-e5ae8edf6e05
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: Shows whether ConfigMap owner-orphans/owner is deleted
        with --cascade=orphan. It goes along with that.
    creationTimestamp: "2026-12-29T14:22:41Z"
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
      time: "2026-12-29T14:22:41Z"
    name: workloadkit-finalizer-26b89e5b54fcfe46f679
    namespace: owner-orphans
    resourceVersion: "604"
    uid: 9dd6b5f2-d7d9-43cd-b596-a615c5d87d9c
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.d206d5ac
    creationTimestamp: "2026-12-29T14:22:41Z"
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
      time: "2026-12-29T14:22:41Z"
    name: owner-orphans
    resourceVersion: "600"
    uid: d3de2ed1-9e3a-44bf-a263-b2ad79ee0480
  rules: null
