apiVersion: v1
kind: Service
metadata:
  annotations:
    workloadkit/digest: 1-aa8ba4e19f87a0def7f50f3967b64251
  creationTimestamp: "2026-12-25T04:02:01Z"
  labels:
    workloadkit/set: 5302d54a37719e43c150cc1ada3cabb7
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
      f:spec:
        f:ports:
          k:{"port":80,"protocol":"TCP"}:
            .: {}
            f:port: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-25T04:02:01Z"
  name: web
  namespace: default
  ownerReferences:
  - apiVersion: v1
    blockOwnerDeletion: true
    controller: true
    kind: ConfigMap
    name: owner
    uid: 3b95da1b-4524-475d-92b4-f9ea2e6f3794
  resourceVersion: "227"
  uid: db217e77-9ce7-4082-9274-96aba9107f78
spec:
  clusterIP: 10.96.83.171
  clusterIPs:
  - 10.96.83.171
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - port: 80
    protocol: TCP
    targetPort: 80
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
