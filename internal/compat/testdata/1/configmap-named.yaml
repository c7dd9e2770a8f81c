apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    workloadkit/digest: 1-a4987c109ce966da5b8917e34f480788
  creationTimestamp: "2026-12-25T04:02:01Z"
  labels:
    workloadkit/set: 484ab52443856638bc8682bcc4296f22
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:workloadkit/digest: {}
        f:labels:
          f:workloadkit/set: {}
        f:ownerReferences:
          k:{"uid":"3b95da1b-4524-475d-92b4-f9ea2e6f3794"}: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-25T04:02:01Z"
  name: named
  namespace: default
  ownerReferences:
  - apiVersion: v1
    kind: ConfigMap
    name: owner
    uid: 3b95da1b-4524-475d-92b4-f9ea2e6f3794
  resourceVersion: "228"
  uid: a5e618a2-278b-46a5-a38e-b22583662096
