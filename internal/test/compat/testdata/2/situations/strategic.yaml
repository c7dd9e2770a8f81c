- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T14:22:23Z"
    name: owner
    namespace: strategic
    resourceVersion: "315"
    uid: ede6ca5b-d7cf-42f5-b70b-cc74989bd27c
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
      workloadkit/digest: 1-74caa109080fa0000ee678db399a7843.6b6a1380.0
    creationTimestamp: "2026-12-29T14:22:23Z"
    generation: 1
    labels:
      workloadkit/set: c764dd387282c9dbbc0d5c5e2fe79765
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/digest: {}
          f:labels:
            f:workloadkit/set: {}
          f:ownerReferences:
            k:{"uid":"ede6ca5b-d7cf-42f5-b70b-cc74989bd27c"}: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:env:
                    k:{"name":"A"}:
                      .: {}
                      f:name: {}
                    k:{"name":"B"}:
                      .: {}
                      f:name: {}
                  f:image: {}
                  f:name: {}
                k:{"name":"proxy"}:
                  .: {}
                  f:image: {}
                  f:name: {}
      manager: shop-operator
      operation: Apply
      time: "2026-12-29T14:22:23Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:deployment.kubernetes.io/revision: {}
        f:status:
          f:conditions:
            .: {}
            k:{"type":"Available"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Progressing"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T14:22:23Z"
    name: main
    namespace: strategic
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: ede6ca5b-d7cf-42f5-b70b-cc74989bd27c
    resourceVersion: "322"
    uid: 652b2a79-639f-45b0-a137-b526a6f4e0cc
  spec:
    progressDeadlineSeconds: 600
    replicas: 0
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: a
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: a
      spec:
        containers:
        - image: proxy:1
          imagePullPolicy: IfNotPresent
          name: proxy
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        - env:
          - name: B
          - name: A
          image: web:1
          imagePullPolicy: IfNotPresent
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T14:22:23Z"
      lastUpdateTime: "2026-12-29T14:22:23Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-29T14:22:23Z"
      lastUpdateTime: "2026-12-29T14:22:23Z"
      message: ReplicaSet "main-568dc7878d" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 1
