- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T15:03:14Z"
    finalizers:
    - example.com/children
    name: owner
    namespace: finalizer
    resourceVersion: "543"
    uid: 7a5a7dce-ee61-4f5c-ac28-01d515202954
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: Shows whether ConfigMap finalizer/owner is deleted
        with --cascade=orphan. It goes along with that.
    creationTimestamp: "2026-12-29T15:03:14Z"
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
            k:{"uid":"7a5a7dce-ee61-4f5c-ac28-01d515202954"}: {}
      manager: shop-operator
      operation: Update
      time: "2026-12-29T15:03:14Z"
    name: workloadkit-finalizer-9b5c0cc9453754d82d0f
    namespace: finalizer
    ownerReferences:
    - apiVersion: v1
      kind: ConfigMap
      name: owner
      uid: 7a5a7dce-ee61-4f5c-ac28-01d515202954
    resourceVersion: "542"
    uid: f589194c-7a9a-46aa-b173-9eca2ba66f7e
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.44216bb1
    creationTimestamp: "2026-12-29T15:03:14Z"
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
      time: "2026-12-29T15:03:14Z"
    name: finalizer
    resourceVersion: "544"
    uid: 83fca890-bca5-4bcd-9d63-db64a502f281
  rules: null
