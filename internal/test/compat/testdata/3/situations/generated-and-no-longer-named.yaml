- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-03T02:21:40Z"
    name: owner
    namespace: generated-and-no-longer-named
    resourceVersion: "598"
    uid: 465ee73c-8f6b-4e24-ae75-c5b4ca176a60
- apiVersion: v1
  data:
    password: bm90IGEgcmVhbCBvbmU=
  kind: Secret
  metadata:
    annotations:
      workloadkit/deletion-policy: Disposable
      workloadkit/digest: 1-6fcbb5fbccb8e961448386356f045674.fb7d02c4
      workloadkit/generated-keys: password
    creationTimestamp: "2027-01-03T02:21:40Z"
    labels:
      workloadkit/set: 45ecccaa3fb6fa8555946bae4bb46abd
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:password: {}
        f:metadata:
          f:annotations:
            f:workloadkit/deletion-policy: {}
            f:workloadkit/digest: {}
            f:workloadkit/generated-keys: {}
          f:labels:
            f:workloadkit/set: {}
          f:ownerReferences:
            k:{"uid":"465ee73c-8f6b-4e24-ae75-c5b4ca176a60"}: {}
      manager: shop-operator
      operation: Apply
      time: "2027-01-03T02:21:40Z"
    name: main
    namespace: generated-and-no-longer-named
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: 465ee73c-8f6b-4e24-ae75-c5b4ca176a60
    resourceVersion: "599"
    uid: 8210c5e8-36e6-4ffd-92ba-54b78bf5b730
  type: Opaque
