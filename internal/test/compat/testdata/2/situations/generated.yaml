- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T15:03:09Z"
    name: owner
    namespace: generated
    resourceVersion: "339"
    uid: 7c23576d-64f0-42f3-91d7-de6e6df9ab0f
- apiVersion: v1
  data:
    password: bm90IGEgcmVhbCBvbmU=
  kind: Secret
  metadata:
    annotations:
      workloadkit/digest: 1-f519f6b642dbb541ff7856414e107f3d.1bd9ec9b
    creationTimestamp: "2026-12-29T15:03:09Z"
    labels:
      workloadkit/set: 23d5b2cc0b9daefe3823588aa6d7ecb5
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:password: {}
        f:metadata:
          f:annotations:
            f:workloadkit/digest: {}
          f:labels:
            f:workloadkit/set: {}
          f:ownerReferences:
            k:{"uid":"7c23576d-64f0-42f3-91d7-de6e6df9ab0f"}: {}
      manager: shop-operator
      operation: Apply
      time: "2026-12-29T15:03:09Z"
    name: main
    namespace: generated
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: 7c23576d-64f0-42f3-91d7-de6e6df9ab0f
    resourceVersion: "341"
    uid: f213185d-5c21-4c6e-8de5-133e2d7fbffc
  type: Opaque
