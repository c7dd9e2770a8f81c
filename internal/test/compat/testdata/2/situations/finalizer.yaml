- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T14:22:38Z"
    finalizers:
    - example.com/children
    name: owner
    namespace: finalizer
    resourceVersion: "573"
    uid: f000a6b6-8734-45b3-969d-c7935f8fbd32
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: Shows whether ConfigMap finalizer/owner is deleted
        with --cascade=orphan. It goes along with that.
    creationTimestamp: "2026-12-29T14:22:38Z"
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
            k:{"uid":"f000a6b6-8734-45b3-969d-c7935f8fbd32"}: {}
      manager: shop-operator
      operation: Update
      time: "2026-12-29T14:22:38Z"
    name: workloadkit-finalizer-0e95c456ef31750d637b
    namespace: finalizer
    ownerReferences:
    - apiVersion: v1
      kind: ConfigMap
      name: owner
      uid: f000a6b6-8734-45b3-969d-c7935f8fbd32
    resourceVersion: "572"
    uid: 0758ac39-5e73-4007-ac4e-1ae074d3137d
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.44216bb1
    creationTimestamp: "2026-12-29T14:22:38Z"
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
      time: "2026-12-29T14:22:38Z"
    name: finalizer
    resourceVersion: "574"
    uid: 92743eb9-f91f-4be9-adf3-db251b3eba58
  rules: null
