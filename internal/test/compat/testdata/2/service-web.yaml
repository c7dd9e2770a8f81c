apiVersion: v1
kind: Service
metadata:
  annotations:
    workloadkit/digest: 1-aa8ba4e19f87a0def7f50f3967b64251.8daebaa4
  creationTimestamp: "2026-12-29T14:22:20Z"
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
          k:{"uid":"25b76036-4a89-43af-8e34-80a91c61016a"}: {}
      f:spec:
        f:ports:
          k:{"port":80,"protocol":"TCP"}:
            .: {}
            f:port: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-29T14:22:20Z"
  name: web
  namespace: default
  ownerReferences:
  - apiVersion: v1
    blockOwnerDeletion: true
    controller: true
    kind: ConfigMap
    name: owner
    uid: 25b76036-4a89-43af-8e34-80a91c61016a
  resourceVersion: "247"
  uid: 08384821-904b-4015-bc87-2734f7c129c2
spec:
  clusterIP: 10.96.26.11
  clusterIPs:
  - 10.96.26.11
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
