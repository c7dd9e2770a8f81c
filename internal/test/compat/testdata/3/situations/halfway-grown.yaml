- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-03T02:21:44Z"
    name: owner
    namespace: halfway-grown
    resourceVersion: "673"
    uid: 7a6c5706-8ad8-4431-9afb-fb16598e0b7b
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.beta.kubernetes.io/storage-provisioner: example.com/stand-in
      volume.kubernetes.io/storage-provisioner: example.com/stand-in
    creationTimestamp: "2027-01-03T02:21:44Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: db
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:pv.kubernetes.io/bind-completed: {}
            f:pv.kubernetes.io/bound-by-controller: {}
            f:volume.beta.kubernetes.io/storage-provisioner: {}
            f:volume.kubernetes.io/storage-provisioner: {}
          f:labels:
            .: {}
            f:app: {}
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests: {}
          f:storageClassName: {}
          f:volumeMode: {}
          f:volumeName: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-03T02:21:44Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:accessModes: {}
          f:capacity:
            .: {}
            f:storage: {}
          f:phase: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2027-01-03T02:21:44Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:resources:
            f:requests:
              f:storage: {}
      manager: shop-operator
      operation: Update
      time: "2027-01-03T02:21:44Z"
    name: data-main-0
    namespace: halfway-grown
    resourceVersion: "707"
    uid: 2d000f84-88dc-486d-9e41-c21a5355f229
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 2Gi
    storageClassName: expandable
    volumeMode: Filesystem
    volumeName: pvc-2d000f84-88dc-486d-9e41-c21a5355f229
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    phase: Bound
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.beta.kubernetes.io/storage-provisioner: example.com/stand-in
      volume.kubernetes.io/storage-provisioner: example.com/stand-in
    creationTimestamp: "2027-01-03T02:21:44Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: db
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:pv.kubernetes.io/bind-completed: {}
            f:pv.kubernetes.io/bound-by-controller: {}
            f:volume.beta.kubernetes.io/storage-provisioner: {}
            f:volume.kubernetes.io/storage-provisioner: {}
          f:labels:
            .: {}
            f:app: {}
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests: {}
          f:storageClassName: {}
          f:volumeMode: {}
          f:volumeName: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-03T02:21:44Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:accessModes: {}
          f:capacity:
            .: {}
            f:storage: {}
          f:phase: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2027-01-03T02:21:44Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:resources:
            f:requests:
              f:storage: {}
      manager: shop-operator
      operation: Update
      time: "2027-01-03T02:21:44Z"
    name: data-main-1
    namespace: halfway-grown
    resourceVersion: "708"
    uid: ea3e9129-bc5b-4502-a7e9-a06eca204b6b
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 2Gi
    storageClassName: expandable
    volumeMode: Filesystem
    volumeName: pvc-ea3e9129-bc5b-4502-a7e9-a06eca204b6b
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    phase: Bound
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-03T02:21:44Z"
    generateName: main-
    generation: 1
    labels:
      app: db
      apps.kubernetes.io/pod-index: "0"
      controller-revision-hash: main-857b58df58
      statefulset.kubernetes.io/pod-name: main-0
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:apps.kubernetes.io/pod-index: {}
            f:controller-revision-hash: {}
            f:statefulset.kubernetes.io/pod-name: {}
          f:ownerReferences: {}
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
          f:hostname: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
          f:volumes:
            .: {}
            k:{"name":"data"}:
              .: {}
              f:name: {}
              f:persistentVolumeClaim:
                .: {}
                f:claimName: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-03T02:21:44Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:ownerReferences:
            k:{"uid":"7a6c5706-8ad8-4431-9afb-fb16598e0b7b"}: {}
      manager: shop-operator
      operation: Update
      time: "2027-01-03T02:21:44Z"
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
            k:{"ip":"10.128.0.14"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:244::1:e"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: stand-in-node
      operation: Update
      subresource: status
      time: "2027-01-03T02:21:44Z"
    name: main-0
    namespace: halfway-grown
    ownerReferences:
    - apiVersion: v1
      kind: ConfigMap
      name: owner
      uid: 7a6c5706-8ad8-4431-9afb-fb16598e0b7b
    resourceVersion: "718"
    uid: 77709896-44fa-4a58-84c0-d9cf581b4b3f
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
        name: kube-api-access-n4jd7
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: main-0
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
    - name: data
      persistentVolumeClaim:
        claimName: data-main-0
    - name: kube-api-access-n4jd7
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
      lastTransitionTime: "2027-01-03T02:21:44Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-03T02:21:44Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-03T02:21:44Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-03T02:21:44Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-03T02:21:44Z"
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
          startedAt: "2027-01-03T02:21:44Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.14
    podIPs:
    - ip: 10.128.0.14
    - ip: fd00:244::1:e
    qosClass: BestEffort
    startTime: "2027-01-03T02:21:44Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-03T02:21:44Z"
    generateName: main-
    generation: 1
    labels:
      app: db
      apps.kubernetes.io/pod-index: "1"
      controller-revision-hash: main-857b58df58
      statefulset.kubernetes.io/pod-name: main-1
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:apps.kubernetes.io/pod-index: {}
            f:controller-revision-hash: {}
            f:statefulset.kubernetes.io/pod-name: {}
          f:ownerReferences: {}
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
          f:hostname: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
          f:volumes:
            .: {}
            k:{"name":"data"}:
              .: {}
              f:name: {}
              f:persistentVolumeClaim:
                .: {}
                f:claimName: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-03T02:21:44Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:ownerReferences:
            k:{"uid":"7a6c5706-8ad8-4431-9afb-fb16598e0b7b"}: {}
      manager: shop-operator
      operation: Update
      time: "2027-01-03T02:21:44Z"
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
            k:{"ip":"10.128.0.15"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:244::1:f"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: stand-in-node
      operation: Update
      subresource: status
      time: "2027-01-03T02:21:44Z"
    name: main-1
    namespace: halfway-grown
    ownerReferences:
    - apiVersion: v1
      kind: ConfigMap
      name: owner
      uid: 7a6c5706-8ad8-4431-9afb-fb16598e0b7b
    resourceVersion: "716"
    uid: 83bf9bed-a5e1-448f-a8dc-4cb422ba6141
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
        name: kube-api-access-nbrdp
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: main-1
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
    - name: data
      persistentVolumeClaim:
        claimName: data-main-1
    - name: kube-api-access-nbrdp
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
      lastTransitionTime: "2027-01-03T02:21:44Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-03T02:21:44Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-03T02:21:44Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-03T02:21:44Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-03T02:21:44Z"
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
          startedAt: "2027-01-03T02:21:44Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.15
    podIPs:
    - ip: 10.128.0.15
    - ip: fd00:244::1:f
    qosClass: BestEffort
    startTime: "2027-01-03T02:21:44Z"
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: db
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
          dnsPolicy: ClusterFirst
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 30
  kind: ControllerRevision
  metadata:
    annotations:
      workloadkit/digest: 1-1db1670ebca09770e17b21f5fd319a1e.270cc64c
    creationTimestamp: "2027-01-03T02:21:44Z"
    labels:
      app: db
      controller.kubernetes.io/hash: 857b58df58
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data: {}
        f:metadata:
          f:annotations:
            .: {}
            f:workloadkit/digest: {}
          f:labels:
            .: {}
            f:app: {}
            f:controller.kubernetes.io/hash: {}
        f:revision: {}
      manager: kube-controller-manager
      operation: Update
      time: "2027-01-03T02:21:44Z"
    name: main-857b58df58
    namespace: halfway-grown
    resourceVersion: "719"
    uid: aa8581c4-8156-4138-9903-099886106376
  revision: 1
- apiVersion: apps/v1
  data:
    handover.json: '{"owner":"7a6c5706-8ad8-4431-9afb-fb16598e0b7b","marked":true,"copy":true,"object":{"apiVersion":"apps/v1","kind":"StatefulSet","metadata":{"annotations":{"workloadkit/digest":"1-1db1670ebca09770e17b21f5fd319a1e.270cc64c"},"creationTimestamp":"2027-01-03T02:21:44Z","generation":1,"labels":{"workloadkit/set":"f2af74a2a159fb62dd6f348e36aebab9"},"managedFields":[{"apiVersion":"apps/v1","fieldsType":"FieldsV1","fieldsV1":{"f:metadata":{"f:annotations":{"f:workloadkit/digest":{}},"f:labels":{"f:workloadkit/set":{}},"f:ownerReferences":{"k:{\"uid\":\"7a6c5706-8ad8-4431-9afb-fb16598e0b7b\"}":{}}},"f:spec":{"f:replicas":{},"f:selector":{},"f:template":{"f:metadata":{"f:labels":{"f:app":{}}},"f:spec":{"f:containers":{"k:{\"name\":\"app\"}":{".":{},"f:env":{"k:{\"name\":\"A\"}":{".":{},"f:name":{}}},"f:image":{},"f:name":{}}}}},"f:volumeClaimTemplates":{}}},"manager":"shop-operator","operation":"Apply","time":"2027-01-03T02:21:44Z"},{"apiVersion":"apps/v1","fieldsType":"FieldsV1","fieldsV1":{"f:status":{"f:availableReplicas":{},"f:collisionCount":{},"f:currentReplicas":{},"f:currentRevision":{},"f:observedGeneration":{},"f:readyReplicas":{},"f:replicas":{},"f:updateRevision":{},"f:updatedReplicas":{}}},"manager":"kube-controller-manager","operation":"Update","subresource":"status","time":"2027-01-03T02:21:44Z"}],"name":"main","namespace":"halfway-grown","ownerReferences":[{"apiVersion":"v1","blockOwnerDeletion":true,"controller":true,"kind":"ConfigMap","name":"owner","uid":"7a6c5706-8ad8-4431-9afb-fb16598e0b7b"}],"resourceVersion":"702","uid":"d6a66d07-6e11-4d39-b641-8f46451fc218"},"spec":{"persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Retain","whenScaled":"Retain"},"podManagementPolicy":"OrderedReady","replicas":2,"revisionHistoryLimit":10,"selector":{"matchLabels":{"app":"db"}},"serviceName":"","template":{"metadata":{"labels":{"app":"db"}},"spec":{"containers":[{"env":[{"name":"A"}],"image":"web:1","imagePullPolicy":"IfNotPresent","name":"app","resources":{},"terminationMessagePath":"/dev/termination-log","terminationMessagePolicy":"File"}],"dnsPolicy":"ClusterFirst","restartPolicy":"Always","schedulerName":"default-scheduler","securityContext":{},"terminationGracePeriodSeconds":30}},"updateStrategy":{"rollingUpdate":{"partition":0},"type":"RollingUpdate"},"volumeClaimTemplates":[{"apiVersion":"v1","kind":"PersistentVolumeClaim","metadata":{"name":"data"},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"2Gi"}},"storageClassName":"expandable","volumeMode":"Filesystem"},"status":{"phase":"Pending"}}]},"status":{"availableReplicas":2,"collisionCount":0,"currentReplicas":2,"currentRevision":"main-857b58df58","observedGeneration":1,"readyReplicas":2,"replicas":2,"updateRevision":"main-857b58df58","updatedReplicas":2}}}'
  kind: ControllerRevision
  metadata:
    annotations:
      kubernetes.io/description: Holds StatefulSet halfway-grown/main while that is
        being replaced. It is removed afterwards.
    creationTimestamp: "2027-01-03T02:21:44Z"
    labels:
      workloadkit/handover: f2af74a2a159fb62dd6f348e36aebab9
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data: {}
        f:metadata:
          f:annotations:
            .: {}
            f:kubernetes.io/description: {}
          f:labels:
            .: {}
            f:workloadkit/handover: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"7a6c5706-8ad8-4431-9afb-fb16598e0b7b"}: {}
        f:revision: {}
      manager: shop-operator
      operation: Update
      time: "2027-01-03T02:21:44Z"
    name: workloadkit-handover-c0f37c6c86c838410cae
    namespace: halfway-grown
    ownerReferences:
    - apiVersion: v1
      kind: ConfigMap
      name: owner
      uid: 7a6c5706-8ad8-4431-9afb-fb16598e0b7b
    resourceVersion: "714"
    uid: b92398d9-3218-4de2-8c5b-9b6061ac44c0
  revision: 1
