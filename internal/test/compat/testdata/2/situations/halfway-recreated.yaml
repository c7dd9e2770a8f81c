- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T15:03:13Z"
    name: owner
    namespace: halfway-recreated
    resourceVersion: "434"
    uid: c7f1e6fb-d9e2-4b31-a887-56196e88f39b
- apiVersion: v1
  data:
    handover.json: '{"owner":"c7f1e6fb-d9e2-4b31-a887-56196e88f39b","marked":true,"object":{"kind":"Deployment","apiVersion":"apps/v1","metadata":{"name":"main","namespace":"halfway-recreated","uid":"f41d54d4-d17d-4822-896e-bcbebbb3da42","resourceVersion":"462","generation":1,"creationTimestamp":"2026-12-29T15:03:13Z","labels":{"workloadkit/set":"ec884fa77ac9f323844ae58369763f3a"},"annotations":{"deployment.kubernetes.io/revision":"1","workloadkit/digest":"1-0806ff1a39bf72402ecfb638c5d76459.2369b263"},"ownerReferences":[{"apiVersion":"v1","kind":"ConfigMap","name":"owner","uid":"c7f1e6fb-d9e2-4b31-a887-56196e88f39b","controller":true,"blockOwnerDeletion":true}],"managedFields":[{"manager":"shop-operator","operation":"Apply","apiVersion":"apps/v1","time":"2026-12-29T15:03:13Z","fieldsType":"FieldsV1","fieldsV1":{"f:metadata":{"f:annotations":{"f:workloadkit/digest":{}},"f:labels":{"f:workloadkit/set":{}},"f:ownerReferences":{"k:{\"uid\":\"c7f1e6fb-d9e2-4b31-a887-56196e88f39b\"}":{}}},"f:spec":{"f:replicas":{},"f:selector":{},"f:template":{"f:metadata":{"f:labels":{"f:app":{}}},"f:spec":{"f:containers":{"k:{\"name\":\"app\"}":{".":{},"f:env":{"k:{\"name\":\"A\"}":{".":{},"f:name":{}}},"f:image":{},"f:name":{}}}}}}}},{"manager":"kube-controller-manager","operation":"Update","apiVersion":"apps/v1","time":"2026-12-29T15:03:13Z","fieldsType":"FieldsV1","fieldsV1":{"f:metadata":{"f:annotations":{"f:deployment.kubernetes.io/revision":{}}},"f:status":{"f:availableReplicas":{},"f:conditions":{".":{},"k:{\"type\":\"Available\"}":{".":{},"f:lastTransitionTime":{},"f:lastUpdateTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Progressing\"}":{".":{},"f:lastTransitionTime":{},"f:lastUpdateTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:observedGeneration":{},"f:readyReplicas":{},"f:replicas":{},"f:updatedReplicas":{}}},"subresource":"status"}]},"spec":{"replicas":3,"selector":{"matchLabels":{"app":"a"}},"template":{"metadata":{"labels":{"app":"a"}},"spec":{"containers":[{"name":"app","image":"web:1","env":[{"name":"A"}],"resources":{},"terminationMessagePath":"/dev/termination-log","terminationMessagePolicy":"File","imagePullPolicy":"IfNotPresent"}],"restartPolicy":"Always","terminationGracePeriodSeconds":30,"dnsPolicy":"ClusterFirst","securityContext":{},"schedulerName":"default-scheduler"}},"strategy":{"type":"RollingUpdate","rollingUpdate":{"maxUnavailable":"25%","maxSurge":"25%"}},"revisionHistoryLimit":10,"progressDeadlineSeconds":600},"status":{"observedGeneration":1,"replicas":3,"updatedReplicas":3,"readyReplicas":3,"availableReplicas":3,"conditions":[{"type":"Available","status":"True","lastUpdateTime":"2026-12-29T15:03:13Z","lastTransitionTime":"2026-12-29T15:03:13Z","reason":"MinimumReplicasAvailable","message":"Deployment
      has minimum availability."},{"type":"Progressing","status":"True","lastUpdateTime":"2026-12-29T15:03:13Z","lastTransitionTime":"2026-12-29T15:03:13Z","reason":"NewReplicaSetAvailable","message":"ReplicaSet
      \"main-68b6c958d\" has successfully progressed."}]}}}'
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: Holds Deployment halfway-recreated/main while that
        is being replaced. It is removed afterwards.
    creationTimestamp: "2026-12-29T15:03:13Z"
    labels:
      workloadkit/handover: ec884fa77ac9f323844ae58369763f3a
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:handover.json: {}
        f:metadata:
          f:annotations:
            .: {}
            f:kubernetes.io/description: {}
          f:labels:
            .: {}
            f:workloadkit/handover: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"c7f1e6fb-d9e2-4b31-a887-56196e88f39b"}: {}
      manager: shop-operator
      operation: Update
      time: "2026-12-29T15:03:13Z"
    name: workloadkit-handover-53777129589964a7e83b
    namespace: halfway-recreated
    ownerReferences:
    - apiVersion: v1
      kind: ConfigMap
      name: owner
      uid: c7f1e6fb-d9e2-4b31-a887-56196e88f39b
    resourceVersion: "464"
    uid: 343bc006-6b8a-413b-8a1c-55e88aa19dbf
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T15:03:13Z"
    deletionGracePeriodSeconds: 30
    deletionTimestamp: "2026-12-29T15:03:43Z"
    generateName: main-68b6c958d-
    generation: 2
    labels:
      app: a
      pod-template-hash: 68b6c958d
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"201b625f-e998-4f55-a3ec-a9e5b51811d4"}: {}
        f:spec:
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:env:
                .: {}
                k:{"name":"A"}:
                  .: {}
                  f:name: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T15:03:13Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"PodReadyToStartContainers"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:observedGeneration: {}
          f:phase: {}
          f:podIP: {}
          f:podIPs:
            .: {}
            k:{"ip":"10.128.0.9"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:244::1:9"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: stand-in-node
      operation: Update
      subresource: status
      time: "2026-12-29T15:03:13Z"
    name: main-68b6c958d-d26gj
    namespace: halfway-recreated
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: main-68b6c958d
      uid: 201b625f-e998-4f55-a3ec-a9e5b51811d4
    resourceVersion: "472"
    uid: 0c3d9412-a397-4e07-88e2-fa08b84da892
  spec:
    containers:
    - env:
      - name: A
      image: web:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-dndlf
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: node-2
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-dndlf
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      reason: PodFailed
      status: "False"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      reason: PodFailed
      status: "False"
      type: Ready
    containerStatuses:
    - image: web:1
      imageID: ""
      lastState: {}
      name: app
      ready: false
      restartCount: 0
      started: false
      state:
        terminated:
          exitCode: 143
          finishedAt: "2026-12-29T15:03:13Z"
          reason: Error
          startedAt: "2026-12-29T15:03:13Z"
    observedGeneration: 1
    phase: Failed
    podIP: 10.128.0.9
    podIPs:
    - ip: 10.128.0.9
    - ip: fd00:244::1:9
    qosClass: BestEffort
    startTime: "2026-12-29T15:03:13Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T15:03:13Z"
    deletionGracePeriodSeconds: 30
    deletionTimestamp: "2026-12-29T15:03:43Z"
    generateName: main-68b6c958d-
    generation: 2
    labels:
      app: a
      pod-template-hash: 68b6c958d
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"201b625f-e998-4f55-a3ec-a9e5b51811d4"}: {}
        f:spec:
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:env:
                .: {}
                k:{"name":"A"}:
                  .: {}
                  f:name: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T15:03:13Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"PodReadyToStartContainers"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:observedGeneration: {}
          f:phase: {}
          f:podIP: {}
          f:podIPs:
            .: {}
            k:{"ip":"10.128.0.10"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:244::1:a"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: stand-in-node
      operation: Update
      subresource: status
      time: "2026-12-29T15:03:13Z"
    name: main-68b6c958d-djs6q
    namespace: halfway-recreated
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: main-68b6c958d
      uid: 201b625f-e998-4f55-a3ec-a9e5b51811d4
    resourceVersion: "470"
    uid: 877c7488-3174-485a-8e0a-a37dc88ec9e2
  spec:
    containers:
    - env:
      - name: A
      image: web:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-4rg7v
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: node-1
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-4rg7v
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: web:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T15:03:13Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.10
    podIPs:
    - ip: 10.128.0.10
    - ip: fd00:244::1:a
    qosClass: BestEffort
    startTime: "2026-12-29T15:03:13Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T15:03:13Z"
    deletionGracePeriodSeconds: 30
    deletionTimestamp: "2026-12-29T15:03:43Z"
    generateName: main-68b6c958d-
    generation: 2
    labels:
      app: a
      pod-template-hash: 68b6c958d
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"201b625f-e998-4f55-a3ec-a9e5b51811d4"}: {}
        f:spec:
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:env:
                .: {}
                k:{"name":"A"}:
                  .: {}
                  f:name: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T15:03:13Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"PodReadyToStartContainers"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:observedGeneration: {}
          f:phase: {}
          f:podIP: {}
          f:podIPs:
            .: {}
            k:{"ip":"10.128.0.8"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:244::1:8"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: stand-in-node
      operation: Update
      subresource: status
      time: "2026-12-29T15:03:13Z"
    name: main-68b6c958d-jkwkv
    namespace: halfway-recreated
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: main-68b6c958d
      uid: 201b625f-e998-4f55-a3ec-a9e5b51811d4
    resourceVersion: "471"
    uid: 382ea297-cf24-421f-b342-316fdbe5d261
  spec:
    containers:
    - env:
      - name: A
      image: web:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-8ngj4
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: node-1
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-8ngj4
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      reason: PodFailed
      status: "False"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      reason: PodFailed
      status: "False"
      type: Ready
    containerStatuses:
    - image: web:1
      imageID: ""
      lastState: {}
      name: app
      ready: false
      restartCount: 0
      started: false
      state:
        terminated:
          exitCode: 143
          finishedAt: "2026-12-29T15:03:13Z"
          reason: Error
          startedAt: "2026-12-29T15:03:13Z"
    observedGeneration: 1
    phase: Failed
    podIP: 10.128.0.8
    podIPs:
    - ip: 10.128.0.8
    - ip: fd00:244::1:8
    qosClass: BestEffort
    startTime: "2026-12-29T15:03:13Z"
