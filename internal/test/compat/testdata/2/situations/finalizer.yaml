- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T14:04:27Z"
    finalizers:
    - example.com/children
    name: owner
    namespace: finalizer
    resourceVersion: "581"
    uid: 5fb86ec9-3d71-4ce0-a00a-4b0ba140cc74
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: Shows whether ConfigMap finalizer/owner is deleted
        with --cascade=orphan. It goes along with that.
    creationTimestamp: "2026-12-29T14:04:27Z"
    labels:
      workloadkit/finalizer: 4deb2cd0b04021e8fa92834cbab969e6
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
            k:{"uid":"5fb86ec9-3d71-4ce0-a00a-4b0ba140cc74"}: {}
      manager: shop-operator
      operation: Update
      time: "2026-12-29T14:04:27Z"
    name: workloadkit-finalizer-2b5e03d7d529492662c5
    namespace: finalizer
    ownerReferences:
    - apiVersion: v1
      kind: ConfigMap
      name: owner
      uid: 5fb86ec9-3d71-4ce0-a00a-4b0ba140cc74
    resourceVersion: "580"
    uid: c9f4dba5-a6eb-428e-a23d-b36d919c71f7
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.44216bb1
    creationTimestamp: "2026-12-29T14:04:27Z"
    labels:
      workloadkit/set: 4deb2cd0b04021e8fa92834cbab969e6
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
      time: "2026-12-29T14:04:27Z"
    name: finalizer
    resourceVersion: "582"
    uid: 7bc02612-c2cf-4105-8bc5-1c72b12639ef
  rules: null
