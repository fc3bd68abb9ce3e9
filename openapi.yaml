openapi: 3.1.0
info:
  title: Tidemark
  version: 0.1.0
  description: Finds memory and goroutine leaks in production profiles, and tells
    Slack where they are
components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
  schemas: {}
paths:
  /healthz:
    get:
      operationId: getHealth
      summary: Check that the process is up
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                required:
                  - status
                properties:
                  status:
                    type: string
                    enum:
                      - ok
  /metrics:
    get:
      operationId: getMetrics
      summary: The service's health, open findings and coverage, for Prometheus
      responses:
        "200":
          description: Prometheus's text format.
          content:
            text/plain:
              schema:
                type: string
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/profiles:
    post:
      operationId: uploadProfile
      summary: Upload a profile, or an archive of them
      description: "The body is the file, whatever its content type: a pprof, a V8
        .heapprofile, a V8 .cpuprofile, jemalloc's heap file, gperftools' heap
        file, a JFR recording, a JVM's class histogram, Go's heap or goroutine
        text, tracemalloc's statistics, or folded stacks; plain, in gzip or
        zstd, or in a zip or tar. A repeated request counts once."
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
              description: The profile or the archive.
      parameters:
        - schema:
            type: string
            minLength: 1
          in: query
          name: workload
          required: true
          description: The name of the service or deployment.
        - schema:
            type: string
          in: query
          name: instance
          required: false
          description: What tells this replica from the others, such as the pod.
        - schema:
            type: string
          in: query
          name: time
          required: false
          description: Overrides the profile's own time. RFC 3339, a Unix time, or a form
            such as `now-6h`.
        - schema:
            type: array
            items:
              type: string
          in: query
          name: label
          required: false
          description: "`name=value`. May repeat."
        - schema:
            type: integer
            minimum: 0
            maximum: 9007199254740991
          in: query
          name: memoryLimitBytes
          required: false
          description: The size at which the process is killed.
        - schema:
            type: integer
            minimum: 0
            maximum: 9007199254740991
          in: query
          name: residentBytes
          required: false
          description: The process's resident size when the profile was taken.
        - schema:
            type: string
          in: query
          name: session
          required: false
          description: Anything that changes each time the process starts.
        - schema:
            type: integer
            minimum: 0
            maximum: 9007199254740991
          in: query
          name: restarts
          required: false
          description: How often the container has restarted.
        - schema:
            type: boolean
          in: query
          name: afterOomKill
          required: false
          description: Whether the process before this one was OOM-killed.
        - schema:
            enum:
              - inuse_space
              - inuse_objects
              - alloc_space
              - alloc_objects
              - goroutine
              - samples
              - cpu
              - wall
          in: query
          name: sampleType
          required: false
          description: What the values of folded stacks are. By default, `samples`.
        - schema:
            type: boolean
          in: query
          name: deltas
          required: false
          description: The counters cover one interval and the in-use values are whole, as
            godeltaprof's.
      responses:
        "202":
          description: The upload is durable.
          content:
            application/json:
              schema:
                type: object
                required:
                  - id
                properties:
                  id:
                    type: string
                    description: For an archive, that of its first profile.
                  profiles:
                    type: array
                    items:
                      type: object
                      required:
                        - file
                        - id
                        - instance
                        - time
                        - timeSource
                      properties:
                        file:
                          type: string
                        id:
                          type: string
                        instance:
                          type: string
                        time:
                          type: string
                          format: date-time
                        timeSource:
                          enum:
                            - given
                            - profile
                            - name
                            - content
                            - modified
                            - now
                    description: An archive's profiles. Each is an upload of its own.
                  skipped:
                    type: array
                    items:
                      type: object
                      required:
                        - file
                        - reason
                      properties:
                        file:
                          type: string
                        reason:
                          type: string
                    description: An archive's other files.
                description: The upload is durable.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/profiles/batch:
    post:
      operationId: uploadProfiles
      summary: Upload many profiles
      description: The body is multipart/form-data. Each part's name is the
        URL-encoded query that POST /v1/profiles takes, and its content is one
        profile. A part that is refused does not affect the others.
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              properties: {}
              additionalProperties:
                type: string
                format: binary
                description: One profile, under a name such as `workload=orders&instance=pod-0`.
              minProperties: 1
              maxProperties: 1000
      responses:
        "202":
          description: One result for each part, in order.
          content:
            application/json:
              schema:
                type: object
                required:
                  - results
                properties:
                  results:
                    type: array
                    items:
                      type: object
                      required:
                        - status
                      properties:
                        status:
                          type: integer
                          description: What POST /v1/profiles would have answered. 202 means durable.
                        id:
                          type: string
                        detail:
                          type: string
                          description: Why the part was refused.
                        retryAfterSeconds:
                          type: number
                          description: Set when the part should be sent again.
                description: One result for each part, in order.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/status:
    get:
      operationId: getStatus
      summary: Count the uploads that are not stored, and name the jobs that are set
        aside
      description: Of the whole tenant, or with `workload` of that one.
      parameters:
        - schema:
            type: string
            minLength: 1
          in: query
          name: workload
          required: false
          description: The name of the service or deployment.
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                required:
                  - pendingUploads
                  - rejectedUploads
                properties:
                  pendingUploads:
                    type: integer
                    description: Zero only when every acknowledged upload can be queried.
                  oldestPendingSeconds:
                    type: number
                    description: How long the oldest has waited. All that came before it can be
                      queried. Absent with none.
                  rejectedUploads:
                    type: integer
                    description: Those that were acknowledged and then found to be unreadable.
                  setAside:
                    type: array
                    items:
                      type: object
                      required:
                        - workload
                        - job
                        - cause
                        - since
                        - retryAt
                      properties:
                        workload:
                          type: string
                        job:
                          enum:
                            - aggregate
                            - detect
                            - compact
                            - tidy
                        cause:
                          type: string
                          description: How it ended the process in which it ran alone.
                        since:
                          type: string
                          format: date-time
                        retryAt:
                          type: string
                          format: date-time
                    description: The jobs that keep killing their worker. Absent with none.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/uploads/{id}:
    get:
      operationId: getUpload
      summary: Follow one upload
      parameters:
        - schema:
            type: string
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                required:
                  - id
                  - status
                properties:
                  id:
                    type: string
                  status:
                    enum:
                      - pending
                      - stored
                      - rejected
                  reason:
                    type: string
                    description: Why it was rejected.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /ingest:
    post:
      operationId: pyroscopeIngest
      summary: Upload a profile as Pyroscope's Go, Node and Java SDKs do
      description: The body is a profile, or a form with the parts `profile` (from
        Java, `jfr`) and `sample_type_config`.
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
              description: The profile.
          multipart/form-data:
            schema:
              type: object
              required:
                - profile
              properties:
                profile:
                  type: string
                  format: binary
                  description: The profile. An empty one is taken and ignored.
                sample_type_config:
                  type: string
                  description: JSON that gives, for each sample type, `cumulative` and
                    `display-name`.
      parameters:
        - schema:
            type: string
          in: query
          name: name
          required: true
          description: "The service and its tags: `orders{pod=orders-0,version=1.4.0}`."
        - schema:
            type: string
          in: query
          name: from
          required: false
          description: When the profile began, as a Unix time in any unit from seconds to
            nanoseconds.
        - schema:
            type: string
          in: query
          name: until
          required: false
          description: When it ended, which is the time that it is stored under.
        - schema:
            type: string
          in: query
          name: format
          required: false
          description: "`speedscope`, `trie`, `tree` and `lines` are refused. Other bodies
            are recognised."
        - schema:
            type: string
          in: query
          name: spyName
          required: false
          description: The SDK.
        - schema:
            type: string
          in: query
          name: sampleRate
          required: false
          description: Samples a second, for folded CPU stacks. The default is 100.
        - schema:
            type: string
          in: query
          name: units
          required: false
          description: "`bytes`, `objects` or `goroutines`, for folded stacks whose name
            does not end in a type."
        - schema:
            type: string
          in: query
          name: aggregationType
          required: false
          description: "`average` says that such bytes or objects are in use, and not
            allocated."
        - schema:
            type: boolean
          in: query
          name: deltas
          required: false
          description: Whether counters cover one interval. SDKs need not say.
      responses:
        "200":
          description: The upload is durable.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /push.v1.PusherService/Push:
    post:
      operationId: pyroscopePush
      summary: Upload profiles as Grafana Alloy and Pyroscope's Python, Rust and .NET
        SDKs do
      description: The body is a `push.v1.PushRequest`, as `application/proto` or
        `application/json`, gzipped or not.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required:
                - series
              properties:
                series:
                  type: array
                  items:
                    type: object
                    required:
                      - labels
                      - samples
                    properties:
                      labels:
                        type: array
                        items:
                          type: object
                          required:
                            - name
                            - value
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                        description: "`service_name` must be among them, and names the workload."
                      samples:
                        type: array
                        items:
                          type: object
                          required:
                            - rawProfile
                          properties:
                            rawProfile:
                              type: string
                              description: A pprof, gzipped or not.
                              format: byte
          application/proto:
            schema:
              type: string
              format: binary
              description: The same, as protobuf.
      parameters:
        - schema:
            type: string
          in: header
          name: x-scope-orgid
          required: false
          description: Only for the relay. The token decides the tenant.
      responses:
        "200":
          description: The upload is durable. The reply is an empty message in the content
            type of the request.
          content:
            application/proto:
              schema:
                type: string
            application/json:
              schema:
                type: object
                properties: {}
        4XX:
          description: A Connect error.
          content:
            application/json:
              schema:
                type: object
                required:
                  - code
                  - message
                properties:
                  code:
                    type: string
                  message:
                    type: string
                description: A Connect error.
        5XX:
          description: A Connect error.
          content:
            application/json:
              schema:
                type: object
                required:
                  - code
                  - message
                properties:
                  code:
                    type: string
                  message:
                    type: string
                description: A Connect error.
  /profiling/v1/input:
    post:
      operationId: datadogInput
      summary: Upload profiles as Datadog's libraries do
      description: The body is a form with the JSON part `event` and `.pprof` parts or
        JFR in `main`, plain or in gzip or zstd.
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required:
                - event
              properties:
                event:
                  type: string
                  description: JSON with `start`, `end`, `family` and `tags_profiler`, whose tag
                    `service` names the workload.
              additionalProperties:
                type: string
                format: binary
                description: A profile, if the name is `main` or ends in `.pprof`. Other parts
                  are ignored.
      responses:
        "200":
          description: The upload is durable.
          content:
            application/json:
              schema:
                type: object
                properties: {}
                description: The upload is durable.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/regressions:
    get:
      operationId: listRegressions
      summary: Growth by call site, worst first
      description: "With a range or a label: judged on exactly that data. With
        neither: the current findings. With no workload, a range or a label may
        cover 200 workloads, and current findings carry only their largest
        stacks."
      parameters:
        - schema:
            type: string
            minLength: 1
          in: query
          name: workload
          required: false
          description: The name of the service or deployment.
        - schema:
            type: array
            items:
              type: string
          in: query
          name: label
          required: false
          description: "`name=value`. May repeat."
        - schema:
            type: string
          in: query
          name: from
          required: false
          description: Inclusive. By default, the first stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: to
          required: false
          description: Inclusive. By default, the last stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: boolean
          in: query
          name: explain
          required: false
          description: Adds the detector's trace. It needs `workload`.
        - schema:
            type: integer
            minimum: 1
            maximum: 1000
            default: 1000
          in: query
          name: limit
          required: false
        - schema:
            type: string
            pattern: ^[0-9]{1,9}$
          in: query
          name: cursor
          required: false
          description: The `next` of the page before.
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                required:
                  - regressions
                properties:
                  regressions:
                    type: array
                    items:
                      type: object
                      required:
                        - id
                        - workload
                        - verdict
                        - callSite
                        - sampleType
                        - growthPerHour
                        - evidence
                        - instances
                        - where
                        - since
                        - lastSeen
                        - observedHours
                        - restartsAtLimit
                        - growingTogether
                        - sparkline
                        - summary
                        - title
                        - details
                      properties:
                        id:
                          type: string
                          description: The same for the same leak, across restarts, deploys and moved
                            lines.
                        workload:
                          type: string
                        cluster:
                          type: string
                        namespace:
                          type: string
                        verdict:
                          enum:
                            - leak
                            - watching
                            - fixed
                          description: "`watching` is growth that may yet level off."
                        confidence:
                          enum:
                            - suspected
                            - confirmed
                          description: On every `leak`. A suspected one has only its shape, and sends no
                            message of its own.
                        reason:
                          type: string
                          description: The rule that confirmed the leak, such as `limit-near`.
                        callSite:
                          type: object
                          required:
                            - function
                          properties:
                            function:
                              type: string
                            file:
                              type: string
                            line:
                              type: integer
                        library:
                          type: object
                          required:
                            - name
                          properties:
                            name:
                              type: string
                            version:
                              type: string
                          description: The dependency that the call site is in.
                        callers:
                          type: array
                          items:
                            type: object
                            required:
                              - function
                            properties:
                              function:
                                type: string
                              file:
                                type: string
                              line:
                                type: integer
                          description: Two or more callers of the call site that share the growth, largest
                            first.
                        sampleType:
                          type: string
                          description: The one that shows the growth best, and the unit of `instances`.
                        growthPerHour:
                          type: object
                          properties:
                            bytes:
                              type: number
                            objects:
                              type: number
                            goroutines:
                              type: number
                            externalBytes:
                              type: number
                              description: Node's Buffers, which `bytes` leaves out.
                            timers:
                              type: number
                            sockets:
                              type: number
                          description: For one growing instance.
                        evidence:
                          type: array
                          items:
                            type: object
                            required:
                              - sampleType
                              - stack
                              - growthPerHour
                            properties:
                              sampleType:
                                type: string
                              stack:
                                type: array
                                items:
                                  type: object
                                  required:
                                    - function
                                  properties:
                                    function:
                                      type: string
                                    file:
                                      type: string
                                    line:
                                      type: integer
                                description: Leaf first.
                              growthPerHour:
                                type: number
                          description: The growing stacks; within a sample type, largest growth first.
                        instances:
                          type: array
                          items:
                            type: object
                            required:
                              - instance
                              - growthPerHour
                            properties:
                              instance:
                                type: string
                              growthPerHour:
                                type: number
                          description: Those that grow, and no others.
                        where:
                          type: object
                          required:
                            - instanceCount
                            - flatCount
                            - flatInstances
                            - labels
                          properties:
                            instanceCount:
                              type: integer
                              description: Growing, flat, and too young to tell.
                            flatCount:
                              type: integer
                              description: Instances that ran beside the growing ones and did not grow.
                            flatInstances:
                              type: array
                              items:
                                type: string
                              description: The first 20 of them.
                            separatingLabel:
                              type: object
                              required:
                                - name
                                - value
                                - flatValues
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                                flatValues:
                                  type: array
                                  items:
                                    type: string
                              description: Every growing instance has this value, and no flat one has.
                            labels:
                              type: object
                              description: Those that all growing instances share.
                              additionalProperties:
                                type: string
                        since:
                          type: object
                          required:
                            - versions
                          properties:
                            onset:
                              type: string
                              format: date-time
                              description: Absent when the growth was already present when profiles began.
                            versions:
                              type: array
                              items:
                                type: string
                              description: Those that grow, oldest first.
                            cleanVersion:
                              type: string
                              description: The version before the first of them, if it did not.
                        lastSeen:
                          type: string
                          format: date-time
                          description: The newest profile of a growing process, as of this judgement.
                        observedHours:
                          type: number
                          description: The longest that one process has been seen to grow.
                        restartsAtLimit:
                          type: integer
                          description: Growing processes that ended at the limit, or at one size.
                        timeLeft:
                          type: object
                          required:
                            - instance
                            - earliest
                            - latest
                            - basis
                          properties:
                            instance:
                              type: string
                              description: The instance that is due first.
                            earliest:
                              type: string
                              format: date-time
                            latest:
                              type: string
                              format: date-time
                            basis:
                              enum:
                                - limit
                                - earlier-restarts
                            limitBytes:
                              type: number
                          description: When the next OOM kill is due.
                        driver:
                          enum:
                            - clock
                            - load
                        everySeconds:
                          type: number
                          description: Between two leaked goroutines, or two regular steps.
                        shape:
                          enum:
                            - steady
                            - steps
                            - bursts
                        typicalObjectBytes:
                          type: number
                          description: Half the growth is in objects of at least this size.
                        cpu:
                          type: object
                          required:
                            - instance
                            - before
                            - after
                            - functions
                          properties:
                            instance:
                              type: string
                            before:
                              type: object
                              required:
                                - from
                                - to
                                - cores
                              properties:
                                from:
                                  type: string
                                  format: date-time
                                to:
                                  type: string
                                  format: date-time
                                cores:
                                  type: number
                            after:
                              type: object
                              required:
                                - from
                                - to
                                - cores
                              properties:
                                from:
                                  type: string
                                  format: date-time
                                to:
                                  type: string
                                  format: date-time
                                cores:
                                  type: number
                            functions:
                              type: array
                              items:
                                type: object
                                required:
                                  - function
                                  - addedCores
                                properties:
                                  function:
                                    type: string
                                  addedCores:
                                    type: number
                          description: Present when CPU use grows along with the leak, and the load does
                            not explain it.
                        growingTogether:
                          type: array
                          items:
                            type: object
                            required:
                              - sampleType
                              - function
                            properties:
                              sampleType:
                                type: string
                              function:
                                type: string
                          description: The main parts of the growth, one function for each.
                        likelyCause:
                          type: object
                          required:
                            - pattern
                            - cause
                          properties:
                            pattern:
                              type: string
                            leaks:
                              type: string
                              description: What piles up, such as "HTTP connections".
                            cause:
                              type: string
                        likelyHolder:
                          type: object
                          required:
                            - function
                          properties:
                            function:
                              type: string
                            file:
                              type: string
                            line:
                              type: integer
                        fix:
                          type: object
                          required:
                            - instanceCount
                            - levelHours
                          properties:
                            version:
                              type: string
                            instanceCount:
                              type: integer
                            levelHours:
                              type: number
                              description: How long its oldest process has run without the growth.
                          description: The evidence for `fixed`.
                        sparkline:
                          type: array
                          items:
                            type: number
                          description: The growing stacks of one process, at even steps of time.
                        staleSince:
                          type: string
                          format: date-time
                          description: The last profile, when no more are coming.
                        summary:
                          type: string
                          description: One or two plain sentences.
                        title:
                          type: string
                          description: A headline, such as "checkout is leaking goroutines".
                        details:
                          type: array
                          items:
                            type: string
                          description: The whole diagnosis in plain text, to follow the title.
                        foundAt:
                          type: string
                          format: date-time
                          description: When the service first called it a leak.
                        mute:
                          type: object
                          required:
                            - reason
                            - until
                          properties:
                            finding:
                              type: string
                              description: Absent when the whole workload is muted.
                            reason:
                              type: string
                            until:
                              type: string
                              format: date-time
                    description: Worst first.
                  assessment:
                    type: object
                    required:
                      - workload
                      - verdict
                      - summary
                      - examined
                    properties:
                      workload:
                        type: string
                      verdict:
                        enum:
                          - leak
                          - killed
                          - watching
                          - no-leak
                          - not-enough-data
                          - stale
                        description: "`killed` is a recent kill for which no leak is to blame now."
                      summary:
                        type: string
                        description: All the fields below in plain words.
                      examined:
                        type: object
                        required:
                          - instances
                          - processes
                          - sampleTypes
                        properties:
                          from:
                            type: string
                            format: date-time
                          to:
                            type: string
                            format: date-time
                          instances:
                            type: integer
                          processes:
                            type: integer
                          sampleTypes:
                            type: array
                            items:
                              type: string
                      smallestSeenPerHour:
                        type: object
                        properties:
                          bytes:
                            type: number
                          objects:
                            type: number
                          goroutines:
                            type: number
                          externalBytes:
                            type: number
                            description: Node's Buffers, which `bytes` leaves out.
                          timers:
                            type: number
                          sockets:
                            type: number
                        description: "With `no-leak`: the slowest steady leak that would have been seen,
                          even in the noisiest site."
                      onlyWatched:
                        enum:
                          - young
                          - load-rising
                        description: "Why such a leak might only be `watching`: the processes are young,
                          or the load has been rising."
                      unseen:
                        type: string
                        description: What the heap profiles of this runtime do not show.
                      needed:
                        type: object
                        required:
                          - profiles
                          - minutes
                        properties:
                          profiles:
                            type: integer
                          minutes:
                            type: number
                        description: From one running process.
                      mixedReplicas:
                        type: string
                        description: Which tag to add, when replicas send under one name. Their profiles
                          are not judged.
                      coarse:
                        type: string
                        description: Present when there are too many distinct stacks to judge apart.
                          Says which are merged.
                      peaks:
                        type: object
                        required:
                          - instance
                          - at
                          - liveBytes
                          - fellToBytes
                          - isNearLimit
                          - madeOf
                        properties:
                          instance:
                            type: string
                          at:
                            type: string
                            format: date-time
                          liveBytes:
                            type: number
                          fellToBytes:
                            type: number
                          limitBytes:
                            type: number
                          isNearLimit:
                            type: boolean
                          madeOf:
                            type: array
                            items:
                              type: object
                              required:
                                - function
                                - bytes
                              properties:
                                function:
                                  type: string
                                bytes:
                                  type: number
                        description: Memory that comes back, but whose peaks are large or near the
                          limit.
                      rise:
                        type: object
                        required:
                          - instance
                          - from
                          - to
                          - fromBytes
                          - toBytes
                          - madeOf
                        properties:
                          instance:
                            type: string
                          from:
                            type: string
                            format: date-time
                          to:
                            type: string
                            format: date-time
                          fromBytes:
                            type: number
                          toBytes:
                            type: number
                          madeOf:
                            type: array
                            items:
                              type: object
                              required:
                                - function
                                - bytes
                              properties:
                                function:
                                  type: string
                                bytes:
                                  type: number
                        description: A large rise of the heap, which has not come back.
                      recentKills:
                        type: object
                        required:
                          - count
                          - first
                          - last
                        properties:
                          count:
                            type: integer
                          first:
                            type: string
                            format: date-time
                          last:
                            type: string
                            format: date-time
                        description: Those of the last day. `/v1/kills` lists them.
                      outsideHeap:
                        type: object
                        required:
                          - instances
                          - bytesPerHour
                        properties:
                          instances:
                            type: array
                            items:
                              type: string
                          bytesPerHour:
                            type: number
                        description: The resident size grows while the profiled heap does not.
                      staleSince:
                        type: string
                        format: date-time
                        description: The last profile, when no more are coming.
                  explanation:
                    type: object
                    required:
                      - sites
                      - omittedSites
                    properties:
                      sites:
                        type: array
                        items:
                          type: object
                          required:
                            - callSite
                            - sampleType
                            - processes
                            - omittedProcesses
                          properties:
                            callSite:
                              type: object
                              required:
                                - function
                              properties:
                                function:
                                  type: string
                                file:
                                  type: string
                                line:
                                  type: integer
                            sampleType:
                              type: string
                            finding:
                              type: string
                              description: The id of the finding that it is part of.
                            processes:
                              type: array
                              items:
                                type: object
                                required:
                                  - instance
                                  - outcome
                                  - trend
                                  - steps
                                properties:
                                  instance:
                                    type: string
                                  version:
                                    type: string
                                  outcome:
                                    enum:
                                      - dismissed
                                      - watching
                                      - suspected
                                      - confirmed
                                  rule:
                                    type: string
                                    description: The rule that decided. Growth that none decides is suspected.
                                  setAside:
                                    type: string
                                    description: Why growth that no rule dismissed is part of no finding.
                                  trend:
                                    type: object
                                    required:
                                      - from
                                      - to
                                      - gain
                                      - level
                                      - slopePerHour
                                      - slopeErrorPerHour
                                      - turnover
                                      - noise
                                    properties:
                                      from:
                                        type: string
                                        format: date-time
                                      to:
                                        type: string
                                        format: date-time
                                      gain:
                                        type: number
                                        description: "What the floor gained: memory that was never given back."
                                      level:
                                        type: number
                                        description: What the site holds at the end.
                                      slopePerHour:
                                        type: number
                                      slopeErrorPerHour:
                                        type: number
                                        description: Half the width of an interval of about 95%.
                                      lateShare:
                                        type: number
                                        description: "Curvature: the second half's share of the gain."
                                      turnover:
                                        type: number
                                        description: What the site freed meanwhile, as a share of the gain.
                                      loadShare:
                                        type: number
                                        description: The share that a rise in load explains. Measured for steady growth
                                          only.
                                      noise:
                                        type: number
                                        description: The gain that chance could not have given.
                                    description: What was measured. Amounts are in the sample type's own unit.
                                  steps:
                                    type: array
                                    items:
                                      type: object
                                      required:
                                        - name
                                        - measures
                                        - unit
                                        - decidesWhen
                                        - outcome
                                        - decided
                                      properties:
                                        name:
                                          type: string
                                        measures:
                                          type: string
                                          description: What the rule measures, in plain words.
                                        unit:
                                          enum:
                                            - amount
                                            - count
                                            - share
                                            - factor
                                            - ms
                                          description: "`amount` is in the sample type's own unit."
                                        value:
                                          type: number
                                          description: Absent where the rule does not apply.
                                        threshold:
                                          type: number
                                        decidesWhen:
                                          enum:
                                            - below
                                            - from
                                          description: Where the value must lie, against the threshold.
                                        outcome:
                                          enum:
                                            - dismissed
                                            - watching
                                            - suspected
                                            - confirmed
                                        decided:
                                          type: boolean
                                    description: The rules in their order, up to the one that decided.
                              description: The surest first, or where it was dismissed, the largest gain.
                            omittedProcesses:
                              type: integer
                        description: Those of findings first.
                      omittedSites:
                        type: integer
                    description: The detector's trace for each site that has grown, dismissed ones
                      included.
                  next:
                    type: string
                    description: "Present when there are more: send it as `cursor`."
                  damaged:
                    type: array
                    items:
                      type: object
                      required:
                        - key
                        - cause
                      properties:
                        key:
                          type: string
                        cause:
                          type: string
                    description: Stored blocks that could not be read, and whose profiles are
                      missing from this answer.
                  setAside:
                    type: array
                    items:
                      type: string
                    description: The workloads left out, since judging them keeps killing the
                      worker.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/regressions/{id}:
    get:
      operationId: getRegression
      summary: One finding, with its series and history
      description: For a finding that only a range or a label showed, send the same
        range or label.
      parameters:
        - schema:
            type: array
            items:
              type: string
          in: query
          name: label
          required: false
          description: "`name=value`. May repeat."
        - schema:
            type: string
          in: query
          name: from
          required: false
          description: Inclusive. By default, the first stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: to
          required: false
          description: Inclusive. By default, the last stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
            pattern: ^[0-9a-f]{36}$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                required:
                  - regression
                  - state
                  - charts
                  - restarts
                  - deploys
                  - history
                  - pprofUrl
                  - markdown
                properties:
                  regression:
                    type: object
                    required:
                      - id
                      - workload
                      - verdict
                      - callSite
                      - sampleType
                      - growthPerHour
                      - evidence
                      - instances
                      - where
                      - since
                      - lastSeen
                      - observedHours
                      - restartsAtLimit
                      - growingTogether
                      - sparkline
                      - summary
                      - title
                      - details
                    properties:
                      id:
                        type: string
                        description: The same for the same leak, across restarts, deploys and moved
                          lines.
                      workload:
                        type: string
                      cluster:
                        type: string
                      namespace:
                        type: string
                      verdict:
                        enum:
                          - leak
                          - watching
                          - fixed
                        description: "`watching` is growth that may yet level off."
                      confidence:
                        enum:
                          - suspected
                          - confirmed
                        description: On every `leak`. A suspected one has only its shape, and sends no
                          message of its own.
                      reason:
                        type: string
                        description: The rule that confirmed the leak, such as `limit-near`.
                      callSite:
                        type: object
                        required:
                          - function
                        properties:
                          function:
                            type: string
                          file:
                            type: string
                          line:
                            type: integer
                      library:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                          version:
                            type: string
                        description: The dependency that the call site is in.
                      callers:
                        type: array
                        items:
                          type: object
                          required:
                            - function
                          properties:
                            function:
                              type: string
                            file:
                              type: string
                            line:
                              type: integer
                        description: Two or more callers of the call site that share the growth, largest
                          first.
                      sampleType:
                        type: string
                        description: The one that shows the growth best, and the unit of `instances`.
                      growthPerHour:
                        type: object
                        properties:
                          bytes:
                            type: number
                          objects:
                            type: number
                          goroutines:
                            type: number
                          externalBytes:
                            type: number
                            description: Node's Buffers, which `bytes` leaves out.
                          timers:
                            type: number
                          sockets:
                            type: number
                        description: For one growing instance.
                      evidence:
                        type: array
                        items:
                          type: object
                          required:
                            - sampleType
                            - stack
                            - growthPerHour
                          properties:
                            sampleType:
                              type: string
                            stack:
                              type: array
                              items:
                                type: object
                                required:
                                  - function
                                properties:
                                  function:
                                    type: string
                                  file:
                                    type: string
                                  line:
                                    type: integer
                              description: Leaf first.
                            growthPerHour:
                              type: number
                        description: The growing stacks; within a sample type, largest growth first.
                      instances:
                        type: array
                        items:
                          type: object
                          required:
                            - instance
                            - growthPerHour
                          properties:
                            instance:
                              type: string
                            growthPerHour:
                              type: number
                        description: Those that grow, and no others.
                      where:
                        type: object
                        required:
                          - instanceCount
                          - flatCount
                          - flatInstances
                          - labels
                        properties:
                          instanceCount:
                            type: integer
                            description: Growing, flat, and too young to tell.
                          flatCount:
                            type: integer
                            description: Instances that ran beside the growing ones and did not grow.
                          flatInstances:
                            type: array
                            items:
                              type: string
                            description: The first 20 of them.
                          separatingLabel:
                            type: object
                            required:
                              - name
                              - value
                              - flatValues
                            properties:
                              name:
                                type: string
                              value:
                                type: string
                              flatValues:
                                type: array
                                items:
                                  type: string
                            description: Every growing instance has this value, and no flat one has.
                          labels:
                            type: object
                            description: Those that all growing instances share.
                            additionalProperties:
                              type: string
                      since:
                        type: object
                        required:
                          - versions
                        properties:
                          onset:
                            type: string
                            format: date-time
                            description: Absent when the growth was already present when profiles began.
                          versions:
                            type: array
                            items:
                              type: string
                            description: Those that grow, oldest first.
                          cleanVersion:
                            type: string
                            description: The version before the first of them, if it did not.
                      lastSeen:
                        type: string
                        format: date-time
                        description: The newest profile of a growing process, as of this judgement.
                      observedHours:
                        type: number
                        description: The longest that one process has been seen to grow.
                      restartsAtLimit:
                        type: integer
                        description: Growing processes that ended at the limit, or at one size.
                      timeLeft:
                        type: object
                        required:
                          - instance
                          - earliest
                          - latest
                          - basis
                        properties:
                          instance:
                            type: string
                            description: The instance that is due first.
                          earliest:
                            type: string
                            format: date-time
                          latest:
                            type: string
                            format: date-time
                          basis:
                            enum:
                              - limit
                              - earlier-restarts
                          limitBytes:
                            type: number
                        description: When the next OOM kill is due.
                      driver:
                        enum:
                          - clock
                          - load
                      everySeconds:
                        type: number
                        description: Between two leaked goroutines, or two regular steps.
                      shape:
                        enum:
                          - steady
                          - steps
                          - bursts
                      typicalObjectBytes:
                        type: number
                        description: Half the growth is in objects of at least this size.
                      cpu:
                        type: object
                        required:
                          - instance
                          - before
                          - after
                          - functions
                        properties:
                          instance:
                            type: string
                          before:
                            type: object
                            required:
                              - from
                              - to
                              - cores
                            properties:
                              from:
                                type: string
                                format: date-time
                              to:
                                type: string
                                format: date-time
                              cores:
                                type: number
                          after:
                            type: object
                            required:
                              - from
                              - to
                              - cores
                            properties:
                              from:
                                type: string
                                format: date-time
                              to:
                                type: string
                                format: date-time
                              cores:
                                type: number
                          functions:
                            type: array
                            items:
                              type: object
                              required:
                                - function
                                - addedCores
                              properties:
                                function:
                                  type: string
                                addedCores:
                                  type: number
                        description: Present when CPU use grows along with the leak, and the load does
                          not explain it.
                      growingTogether:
                        type: array
                        items:
                          type: object
                          required:
                            - sampleType
                            - function
                          properties:
                            sampleType:
                              type: string
                            function:
                              type: string
                        description: The main parts of the growth, one function for each.
                      likelyCause:
                        type: object
                        required:
                          - pattern
                          - cause
                        properties:
                          pattern:
                            type: string
                          leaks:
                            type: string
                            description: What piles up, such as "HTTP connections".
                          cause:
                            type: string
                      likelyHolder:
                        type: object
                        required:
                          - function
                        properties:
                          function:
                            type: string
                          file:
                            type: string
                          line:
                            type: integer
                      fix:
                        type: object
                        required:
                          - instanceCount
                          - levelHours
                        properties:
                          version:
                            type: string
                          instanceCount:
                            type: integer
                          levelHours:
                            type: number
                            description: How long its oldest process has run without the growth.
                        description: The evidence for `fixed`.
                      sparkline:
                        type: array
                        items:
                          type: number
                        description: The growing stacks of one process, at even steps of time.
                      staleSince:
                        type: string
                        format: date-time
                        description: The last profile, when no more are coming.
                      summary:
                        type: string
                        description: One or two plain sentences.
                      title:
                        type: string
                        description: A headline, such as "checkout is leaking goroutines".
                      details:
                        type: array
                        items:
                          type: string
                        description: The whole diagnosis in plain text, to follow the title.
                      foundAt:
                        type: string
                        format: date-time
                        description: When the service first called it a leak.
                      mute:
                        type: object
                        required:
                          - reason
                          - until
                        properties:
                          finding:
                            type: string
                            description: Absent when the whole workload is muted.
                          reason:
                            type: string
                          until:
                            type: string
                            format: date-time
                  state:
                    enum:
                      - watching
                      - leak
                      - fixed
                      - withdrawn
                  charts:
                    type: array
                    items:
                      type: object
                      required:
                        - sampleType
                        - unit
                        - series
                        - omittedInstances
                      properties:
                        sampleType:
                          type: string
                        unit:
                          enum:
                            - bytes
                            - count
                        series:
                          type: array
                          items:
                            type: object
                            required:
                              - instance
                              - isGrowing
                              - points
                            properties:
                              instance:
                                type: string
                              isGrowing:
                                type: boolean
                              points:
                                type: array
                                items:
                                  type: array
                                  items:
                                    type: number
                                  description: "`[unixMs, the process's total, the part in the finding's stacks]`"
                          description: One for each instance, growing ones first. Times ascend, and differ
                            between instances.
                        omittedInstances:
                          type: integer
                        limit:
                          type: number
                          description: The memory limit, on the chart of `inuse_space`.
                        forecast:
                          type: object
                          required:
                            - instance
                            - start
                            - earliest
                            - latest
                          properties:
                            instance:
                              type: string
                            start:
                              type: array
                              items:
                                type: number
                              description: "`[unixMs, total]` at the last profile."
                            earliest:
                              type: array
                              items:
                                type: number
                              description: "`[unixMs, total]` at the earliest OOM kill."
                            latest:
                              type: array
                              items:
                                type: number
                              description: "`[unixMs, total]` at the latest."
                          description: Three points on one line. A kill comes below the limit, because of
                            the collector's headroom.
                    description: The leading sample type first. Empty once the points have expired.
                  restarts:
                    type: array
                    items:
                      type: object
                      required:
                        - at
                        - instance
                        - isAtLimit
                      properties:
                        at:
                          type: string
                          format: date-time
                        instance:
                          type: string
                        isAtLimit:
                          type: boolean
                  deploys:
                    type: array
                    items:
                      type: object
                      required:
                        - at
                        - version
                      properties:
                        at:
                          type: string
                          format: date-time
                        version:
                          type: string
                  history:
                    type: array
                    items:
                      type: object
                      required:
                        - at
                        - kind
                        - text
                      properties:
                        at:
                          type: string
                          format: date-time
                        kind:
                          enum:
                            - watching
                            - suspected
                            - found
                            - near-oom
                            - fixed
                            - came-back
                            - withdrawn
                            - muted
                            - unmuted
                            - undelivered
                        text:
                          type: string
                    description: Oldest first.
                  pprofUrl:
                    type: string
                    description: A profile of just the growth, for `go tool pprof`. It needs no
                      token.
                  markdown:
                    type: string
                    description: Ready to paste into a bug report.
                  damaged:
                    type: array
                    items:
                      type: object
                      required:
                        - key
                        - cause
                      properties:
                        key:
                          type: string
                        cause:
                          type: string
                    description: Stored blocks that could not be read, and whose profiles are
                      missing from this answer.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/regressions/{id}/markdown:
    get:
      operationId: getRegressionMarkdown
      summary: One finding, ready to paste into a bug report
      parameters:
        - schema:
            type: array
            items:
              type: string
          in: query
          name: label
          required: false
          description: "`name=value`. May repeat."
        - schema:
            type: string
          in: query
          name: from
          required: false
          description: Inclusive. By default, the first stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: to
          required: false
          description: Inclusive. By default, the last stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
            pattern: ^[0-9a-f]{36}$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Markdown.
          content:
            text/markdown:
              schema:
                type: string
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/regressions/{id}/pprof:
    get:
      operationId: getRegressionPprof
      summary: A profile of just one finding's growth
      description: What its stacks add to one process over `observedHours`. Open the
        URL with `go tool pprof`.
      parameters:
        - schema:
            type: array
            items:
              type: string
          in: query
          name: label
          required: false
          description: "`name=value`. May repeat."
        - schema:
            type: string
          in: query
          name: from
          required: false
          description: Inclusive. By default, the first stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: to
          required: false
          description: Inclusive. By default, the last stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
            pattern: ^[0-9a-f]{36}$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: A gzipped pprof.
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/regressions/{id}/mute:
    put:
      operationId: muteRegression
      summary: Send no messages of one finding
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required:
                - reason
                - until
              properties:
                reason:
                  type: string
                  pattern: \S
                  maxLength: 500
                until:
                  type: string
                  description: The end of the mute, within 366 days, such as `now+7d`. RFC 3339, a
                    Unix time, or a form such as `now-6h`.
              additionalProperties: false
      parameters:
        - schema:
            type: string
            pattern: ^[0-9a-f]{36}$
          in: path
          name: id
          required: true
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                required:
                  - reason
                  - until
                properties:
                  finding:
                    type: string
                    description: Absent when the whole workload is muted.
                  reason:
                    type: string
                  until:
                    type: string
                    format: date-time
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
    delete:
      operationId: unmuteRegression
      summary: End a finding's mute
      parameters:
        - schema:
            type: string
            pattern: ^[0-9a-f]{36}$
          in: path
          name: id
          required: true
      responses:
        "204":
          description: It is not muted.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/mute:
    put:
      operationId: muteWorkload
      summary: Send no messages of one workload
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required:
                - reason
                - until
              properties:
                reason:
                  type: string
                  pattern: \S
                  maxLength: 500
                until:
                  type: string
                  description: The end of the mute, within 366 days, such as `now+7d`. RFC 3339, a
                    Unix time, or a form such as `now-6h`.
              additionalProperties: false
      parameters:
        - schema:
            type: string
            minLength: 1
          in: query
          name: workload
          required: true
          description: The name of the service or deployment.
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                required:
                  - reason
                  - until
                properties:
                  finding:
                    type: string
                    description: Absent when the whole workload is muted.
                  reason:
                    type: string
                  until:
                    type: string
                    format: date-time
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
    delete:
      operationId: unmuteWorkload
      summary: End a workload's mute
      parameters:
        - schema:
            type: string
            minLength: 1
          in: query
          name: workload
          required: true
          description: The name of the service or deployment.
      responses:
        "204":
          description: It is not muted.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/memory-limit:
    put:
      operationId: setMemoryLimit
      summary: Set the memory limit of a workload's processes that send none
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required:
                - limit
              properties:
                limit:
                  type: string
                  description: Bytes, or a size such as `512Mi`.
              additionalProperties: false
      parameters:
        - schema:
            type: string
            minLength: 1
          in: query
          name: workload
          required: true
          description: The name of the service or deployment.
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                required:
                  - memoryLimitBytes
                properties:
                  memoryLimitBytes:
                    type: integer
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
    delete:
      operationId: clearMemoryLimit
      summary: Forget a workload's memory limit
      parameters:
        - schema:
            type: string
            minLength: 1
          in: query
          name: workload
          required: true
          description: The name of the service or deployment.
      responses:
        "204":
          description: It has none.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/kills:
    get:
      operationId: listKills
      summary: OOM kills, newest first, with what grew before each
      description: With no workload, those of all. Among more than 50, a workload is
        listed once a worker has seen a kill in it.
      parameters:
        - schema:
            type: string
            minLength: 1
          in: query
          name: workload
          required: false
          description: The name of the service or deployment.
        - schema:
            type: string
          in: query
          name: from
          required: false
          description: Inclusive. By default, the first stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: to
          required: false
          description: Inclusive. By default, the last stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: integer
            minimum: 1
            maximum: 1000
            default: 1000
          in: query
          name: limit
          required: false
        - schema:
            type: string
            pattern: ^[0-9]{1,9}$
          in: query
          name: cursor
          required: false
          description: The `next` of the page before.
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                required:
                  - kills
                properties:
                  kills:
                    type: array
                    items:
                      type: object
                      required:
                        - workload
                        - instance
                        - labels
                        - time
                        - sign
                        - restarts
                        - usedBytes
                        - functions
                      properties:
                        workload:
                          type: string
                        instance:
                          type: string
                        labels:
                          type: object
                          additionalProperties:
                            type: string
                        time:
                          type: string
                          format: date-time
                          description: The process's last profile. It died before it could send the next.
                        sign:
                          enum:
                            - reported
                            - at-limit
                            - loop
                          description: "`reported` by the sender, seen `at-limit`, or one of a `loop` of
                            restarts at one size."
                        restarts:
                          type: integer
                          description: Over 1 when the instance restarted again before it sent another
                            profile.
                        usedBytes:
                          type: number
                          description: The resident size at the last profile, or an estimate of it.
                        limitBytes:
                          type: number
                        functions:
                          type: array
                          items:
                            type: object
                            required:
                              - function
                              - growthBytes
                            properties:
                              function:
                                type: string
                              growthBytes:
                                type: number
                          description: Those that grew most from the first profile to the last, largest
                            first. What comes and goes counts only when nothing
                            else grew.
                    description: Newest first.
                  next:
                    type: string
                    description: The `cursor` of the next page, if there is one.
                  damaged:
                    type: array
                    items:
                      type: object
                      required:
                        - key
                        - cause
                      properties:
                        key:
                          type: string
                        cause:
                          type: string
                    description: Stored blocks that could not be read, and whose profiles are
                      missing from this answer.
                  setAside:
                    type: array
                    items:
                      type: string
                    description: The workloads left out, since judging them keeps killing the
                      worker.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/workloads:
    get:
      operationId: listWorkloads
      summary: List the workloads, and how fresh their data is
      parameters:
        - schema:
            type: string
            minLength: 1
          in: query
          name: workload
          required: false
          description: The name of the service or deployment.
        - schema:
            type: integer
            minimum: 1
            maximum: 100000
            default: 2000
          in: query
          name: limit
          required: false
        - schema:
            type: integer
            minimum: 0
            default: 0
          in: query
          name: offset
          required: false
          description: The `nextOffset` of the page before.
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                required:
                  - workloads
                properties:
                  workloads:
                    type: array
                    items:
                      type: object
                      required:
                        - name
                        - notices
                        - sampleTypes
                        - instances
                        - activeInstances
                        - profiles
                        - firstProfileAt
                        - lastProfileAt
                        - secondsSinceLastProfile
                        - openFindings
                      properties:
                        name:
                          type: string
                        notices:
                          type: array
                          items:
                            type: string
                          description: What keeps the workload from being judged well, and the remedy.
                        refusedUploads:
                          type: object
                          required:
                            - count
                            - lastAt
                            - lastReason
                          properties:
                            count:
                              type: integer
                            lastAt:
                              type: string
                              format: date-time
                            lastReason:
                              type: string
                          description: Those that were answered with an error. Absent after a week with
                            none.
                        rejectedUploads:
                          type: object
                          required:
                            - count
                            - lastAt
                            - lastReason
                          properties:
                            count:
                              type: integer
                            lastAt:
                              type: string
                              format: date-time
                            lastReason:
                              type: string
                          description: Those that were acknowledged and then found to be unreadable.
                            Absent with none.
                        sampleTypes:
                          type: array
                          items:
                            type: string
                        instances:
                          type: array
                          items:
                            type: string
                          description: The most recently seen first, up to 2,000.
                        activeInstances:
                          type: integer
                          description: Those with a profile in the last 15 minutes.
                        profiles:
                          type: integer
                          description: Stored profiles. A repeated upload may count twice until
                            compaction.
                        firstProfileAt:
                          type: string
                          format: date-time
                        lastProfileAt:
                          type: string
                          format: date-time
                        secondsSinceLastProfile:
                          type: integer
                        lastKillAt:
                          type: string
                          format: date-time
                        openFindings:
                          type: object
                          required:
                            - leak
                            - confirmed
                            - watching
                          properties:
                            leak:
                              type: integer
                            confirmed:
                              type: integer
                              description: Of the leaks. The others are suspected.
                            watching:
                              type: integer
                    description: By name.
                  workloadsWithoutProfiles:
                    type: array
                    items:
                      type: object
                      required:
                        - name
                        - notices
                      properties:
                        name:
                          type: string
                        notices:
                          type: array
                          items:
                            type: string
                          description: What keeps the workload from being judged well, and the remedy.
                        refusedUploads:
                          type: object
                          required:
                            - count
                            - lastAt
                            - lastReason
                          properties:
                            count:
                              type: integer
                            lastAt:
                              type: string
                              format: date-time
                            lastReason:
                              type: string
                          description: Those that were answered with an error. Absent after a week with
                            none.
                        rejectedUploads:
                          type: object
                          required:
                            - count
                            - lastAt
                            - lastReason
                          properties:
                            count:
                              type: integer
                            lastAt:
                              type: string
                              format: date-time
                            lastReason:
                              type: string
                          description: Those that were acknowledged and then found to be unreadable.
                            Absent with none.
                    description: Those with failed or waiting uploads and no profile that can be
                      read, by name, on the first page. The empty name stands
                      for requests that named no workload. Absent with none.
                  nextOffset:
                    type: integer
                    description: Present when there is another page.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/series:
    get:
      operationId: getSeries
      summary: Totals over time
      description: Each step gives the time average of a gauge, or the increase of a
        counter.
      parameters:
        - schema:
            type: string
            minLength: 1
          in: query
          name: workload
          required: true
          description: The name of the service or deployment.
        - schema:
            type: string
          in: query
          name: from
          required: false
          description: Inclusive. By default, the first stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: to
          required: false
          description: Inclusive. By default, the last stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: instance
          required: false
        - schema:
            type: array
            items:
              type: string
          in: query
          name: label
          required: false
          description: "`name=value`. May repeat."
        - schema:
            type: string
          in: query
          name: sampleType
          required: true
          description: Such as `inuse_space`, `goroutine` or `cpu`. /v1/workloads lists
            them.
        - schema:
            type: string
          in: query
          name: function
          required: false
          description: Only stacks through the function of exactly this name.
        - schema:
            type: string
          in: query
          name: step
          required: false
          description: Seconds, a duration such as `5m`, or `raw` for each profile's own
            total. By default, about 500 steps.
        - schema:
            type: string
          in: query
          name: groupBy
          required: false
          description: "`instance` (the default), `workload` for one series, or the name
            of a label."
        - schema:
            type: boolean
          in: query
          name: perSecond
          required: false
          description: Gives a counter as a rate. A gauge stays as it is.
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                required:
                  - unit
                  - series
                  - warnings
                properties:
                  unit:
                    type: string
                    description: Such as `bytes`, `count` or `nanoseconds`.
                  stepSeconds:
                    type: number
                    description: Absent with `step=raw`.
                  series:
                    type: array
                    items:
                      type: object
                      required:
                        - name
                        - labels
                        - points
                      properties:
                        name:
                          type: string
                          description: The instance, the value of the `groupBy` label, or the workload.
                        instance:
                          type: string
                          description: Present unless `groupBy` joins instances.
                        labels:
                          type: object
                          additionalProperties:
                            type: string
                        points:
                          type: array
                          items:
                            type: array
                            items:
                              type: number
                            minItems: 2
                            maxItems: 2
                          description: "`[unixMs, value]`, in order of time."
                  warnings:
                    type: array
                    items:
                      type: string
                    description: One for each damaged block, which the answer leaves out, and one
                      when light calls are merged.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/top:
    get:
      operationId: getTop
      summary: Values by function
      parameters:
        - schema:
            type: string
            minLength: 1
          in: query
          name: workload
          required: true
          description: The name of the service or deployment.
        - schema:
            type: string
          in: query
          name: from
          required: false
          description: Inclusive. By default, the first stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: to
          required: false
          description: Inclusive. By default, the last stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: instance
          required: false
        - schema:
            type: array
            items:
              type: string
          in: query
          name: label
          required: false
          description: "`name=value`. May repeat."
        - schema:
            type: string
          in: query
          name: sampleType
          required: true
          description: Such as `inuse_space`, `goroutine` or `cpu`. /v1/workloads lists
            them.
        - schema:
            type: string
          in: query
          name: function
          required: false
          description: Only stacks through the function of exactly this name.
        - schema:
            type: integer
            minimum: 1
            maximum: 100000
            default: 10000
          in: query
          name: limit
          required: false
        - schema:
            type: integer
            minimum: 0
            default: 0
          in: query
          name: offset
          required: false
          description: The `nextOffset` of the page before.
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                required:
                  - unit
                  - total
                  - meaning
                  - profiles
                  - rows
                  - warnings
                properties:
                  unit:
                    type: string
                    description: Such as `bytes`, `count` or `nanoseconds`.
                  total:
                    type: number
                  meaning:
                    enum:
                      - average
                      - increase
                      - instant
                    description: "`average`: the time average of the instances' sum. `increase`:
                      what a counter gained. `instant`: the values of profiles
                      that were all taken at one moment."
                  profiles:
                    type: integer
                    description: How many were selected.
                  rows:
                    type: array
                    items:
                      type: object
                      required:
                        - function
                        - flat
                        - cum
                      properties:
                        function:
                          type: string
                        flat:
                          type: number
                          description: In the function itself.
                        cum:
                          type: number
                          description: In the function and all that it calls.
                    description: By `flat`, then `cum`, then name.
                  nextOffset:
                    type: integer
                    description: Present when there is another page.
                  warnings:
                    type: array
                    items:
                      type: string
                    description: One for each damaged block, which the answer leaves out, and one
                      when light calls are merged.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/flamegraph:
    get:
      operationId: getFlameGraph
      summary: Values by call path
      parameters:
        - schema:
            type: string
            minLength: 1
          in: query
          name: workload
          required: true
          description: The name of the service or deployment.
        - schema:
            type: string
          in: query
          name: from
          required: false
          description: Inclusive. By default, the first stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: to
          required: false
          description: Inclusive. By default, the last stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: instance
          required: false
        - schema:
            type: array
            items:
              type: string
          in: query
          name: label
          required: false
          description: "`name=value`. May repeat."
        - schema:
            type: string
          in: query
          name: sampleType
          required: true
          description: Such as `inuse_space`, `goroutine` or `cpu`. /v1/workloads lists
            them.
        - schema:
            type: string
          in: query
          name: function
          required: false
          description: Only stacks through the function of exactly this name.
        - schema:
            type: integer
            minimum: 1
            maximum: 100000
            default: 8192
          in: query
          name: maxNodes
          required: false
          description: The widest nodes of the flame graph are kept.
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                required:
                  - unit
                  - total
                  - meaning
                  - profiles
                  - functions
                  - depths
                  - names
                  - totals
                  - selves
                  - omittedNodes
                  - warnings
                properties:
                  unit:
                    type: string
                    description: Such as `bytes`, `count` or `nanoseconds`.
                  total:
                    type: number
                  meaning:
                    enum:
                      - average
                      - increase
                      - instant
                    description: "`average`: the time average of the instances' sum. `increase`:
                      what a counter gained. `instant`: the values of profiles
                      that were all taken at one moment."
                  profiles:
                    type: integer
                    description: How many were selected.
                  functions:
                    type: array
                    items:
                      type: string
                  depths:
                    type: array
                    items:
                      type: integer
                    description: One entry for each node, each before its children. Outermost frames
                      have depth 0.
                  names:
                    type: array
                    items:
                      type: integer
                    description: For each node, an index into `functions`.
                  totals:
                    type: array
                    items:
                      type: number
                    description: For each node, its value with all that it calls.
                  selves:
                    type: array
                    items:
                      type: number
                    description: For each node, its own value.
                  omittedNodes:
                    type: integer
                    description: The narrowest, beyond `maxNodes`. They still count in `totals`.
                  warnings:
                    type: array
                    items:
                      type: string
                    description: One for each damaged block, which the answer leaves out, and one
                      when light calls are merged.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/diff:
    get:
      operationId: getDiff
      summary: Compare two ranges, versions or instances
      description: The base is the selection itself, but for the `base` parameters
        that are given.
      parameters:
        - schema:
            type: string
            minLength: 1
          in: query
          name: workload
          required: true
          description: The name of the service or deployment.
        - schema:
            type: string
          in: query
          name: from
          required: false
          description: Inclusive. By default, the first stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: to
          required: false
          description: Inclusive. By default, the last stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: instance
          required: false
        - schema:
            type: array
            items:
              type: string
          in: query
          name: label
          required: false
          description: "`name=value`. May repeat."
        - schema:
            type: string
          in: query
          name: sampleType
          required: true
          description: Such as `inuse_space`, `goroutine` or `cpu`. /v1/workloads lists
            them.
        - schema:
            type: string
          in: query
          name: function
          required: false
          description: Only stacks through the function of exactly this name.
        - schema:
            type: string
          in: query
          name: baseFrom
          required: false
          description: Replaces `from`. RFC 3339, a Unix time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: baseTo
          required: false
          description: Replaces `to`. RFC 3339, a Unix time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: baseInstance
          required: false
          description: Replaces `instance`.
        - schema:
            type: array
            items:
              type: string
          in: query
          name: baseLabel
          required: false
          description: "`name=value`. Replaces the `label` of that name."
        - schema:
            type: integer
            minimum: 1
            maximum: 100000
            default: 8192
          in: query
          name: maxNodes
          required: false
          description: The widest nodes of the flame graph are kept.
        - schema:
            type: integer
            minimum: 1
            maximum: 100000
            default: 1000
          in: query
          name: limit
          required: false
        - schema:
            type: integer
            minimum: 0
            default: 0
          in: query
          name: offset
          required: false
          description: The `nextOffset` of the page before.
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                required:
                  - unit
                  - total
                  - meaning
                  - profiles
                  - base
                  - rows
                  - flameGraph
                  - warnings
                properties:
                  unit:
                    type: string
                    description: Such as `bytes`, `count` or `nanoseconds`.
                  total:
                    type: number
                  meaning:
                    enum:
                      - average
                      - increase
                      - instant
                    description: "`average`: the time average of the instances' sum. `increase`:
                      what a counter gained. `instant`: the values of profiles
                      that were all taken at one moment."
                  profiles:
                    type: integer
                    description: How many were selected.
                  base:
                    type: object
                    required:
                      - total
                      - meaning
                      - profiles
                    properties:
                      total:
                        type: number
                      meaning:
                        enum:
                          - average
                          - increase
                          - instant
                        description: "`average`: the time average of the instances' sum. `increase`:
                          what a counter gained. `instant`: the values of
                          profiles that were all taken at one moment."
                      profiles:
                        type: integer
                        description: How many were selected.
                  rows:
                    type: array
                    items:
                      type: object
                      required:
                        - function
                        - flat
                        - cum
                        - baseFlat
                        - baseCum
                      properties:
                        function:
                          type: string
                        flat:
                          type: number
                          description: In the function itself.
                        cum:
                          type: number
                          description: In the function and all that it calls.
                        baseFlat:
                          type: number
                        baseCum:
                          type: number
                    description: By the size of the change in `flat`, then in `cum`, then name.
                  nextOffset:
                    type: integer
                    description: Present when there is another page.
                  flameGraph:
                    type: object
                    required:
                      - functions
                      - depths
                      - names
                      - totals
                      - selves
                      - omittedNodes
                      - baseTotals
                      - baseSelves
                    properties:
                      functions:
                        type: array
                        items:
                          type: string
                      depths:
                        type: array
                        items:
                          type: integer
                        description: One entry for each node, each before its children. Outermost frames
                          have depth 0.
                      names:
                        type: array
                        items:
                          type: integer
                        description: For each node, an index into `functions`.
                      totals:
                        type: array
                        items:
                          type: number
                        description: For each node, its value with all that it calls.
                      selves:
                        type: array
                        items:
                          type: number
                        description: For each node, its own value.
                      omittedNodes:
                        type: integer
                        description: The narrowest, beyond `maxNodes`. They still count in `totals`.
                      baseTotals:
                        type: array
                        items:
                          type: number
                      baseSelves:
                        type: array
                        items:
                          type: number
                  warnings:
                    type: array
                    items:
                      type: string
                    description: One for each damaged block, which the answer leaves out, and one
                      when light calls are merged.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/pprof:
    get:
      operationId: getPprof
      summary: The selection as one pprof file
      description: Open the URL with `go tool pprof`.
      parameters:
        - schema:
            type: string
            minLength: 1
          in: query
          name: workload
          required: true
          description: The name of the service or deployment.
        - schema:
            type: string
          in: query
          name: from
          required: false
          description: Inclusive. By default, the first stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: to
          required: false
          description: Inclusive. By default, the last stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: instance
          required: false
        - schema:
            type: array
            items:
              type: string
          in: query
          name: label
          required: false
          description: "`name=value`. May repeat."
        - schema:
            type: string
          in: query
          name: sampleType
          required: true
          description: Such as `inuse_space`, `goroutine` or `cpu`. /v1/workloads lists
            them.
        - schema:
            type: string
          in: query
          name: function
          required: false
          description: Only stacks through the function of exactly this name.
      responses:
        "200":
          description: A gzipped pprof. A `Tidemark-Warning` header names any damaged
            block that it leaves out, and says when light calls are merged.
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/pprof-link:
    get:
      operationId: getPprofLink
      summary: A link to the selection that needs no token
      description: For `go tool pprof`. Relative times are fixed. On a service with
        tokens, it expires after a week.
      parameters:
        - schema:
            type: string
            minLength: 1
          in: query
          name: workload
          required: true
          description: The name of the service or deployment.
        - schema:
            type: string
          in: query
          name: from
          required: false
          description: Inclusive. By default, the first stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: to
          required: false
          description: Inclusive. By default, the last stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: instance
          required: false
        - schema:
            type: array
            items:
              type: string
          in: query
          name: label
          required: false
          description: "`name=value`. May repeat."
        - schema:
            type: string
          in: query
          name: sampleType
          required: true
          description: Such as `inuse_space`, `goroutine` or `cpu`. /v1/workloads lists
            them.
        - schema:
            type: string
          in: query
          name: function
          required: false
          description: Only stacks through the function of exactly this name.
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                required:
                  - path
                properties:
                  path:
                    type: string
                    description: To follow the service's URL.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/labels:
    get:
      operationId: listLabels
      summary: List a workload's labels
      parameters:
        - schema:
            type: string
            minLength: 1
          in: query
          name: workload
          required: true
          description: The name of the service or deployment.
        - schema:
            type: string
          in: query
          name: from
          required: false
          description: Inclusive. By default, the first stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: to
          required: false
          description: Inclusive. By default, the last stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: instance
          required: false
        - schema:
            type: array
            items:
              type: string
          in: query
          name: label
          required: false
          description: "`name=value`. May repeat."
        - schema:
            type: string
          in: query
          name: sampleType
          required: false
          description: Such as `inuse_space`, `goroutine` or `cpu`. /v1/workloads lists
            them.
        - schema:
            type: integer
            minimum: 1
            maximum: 100000
            default: 1000
          in: query
          name: limit
          required: false
        - schema:
            type: integer
            minimum: 0
            default: 0
          in: query
          name: offset
          required: false
          description: The `nextOffset` of the page before.
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                required:
                  - labels
                  - warnings
                properties:
                  labels:
                    type: array
                    items:
                      type: object
                      required:
                        - name
                        - valueCount
                        - values
                      properties:
                        name:
                          type: string
                        valueCount:
                          type: integer
                        values:
                          type: array
                          items:
                            type: object
                            required:
                              - value
                              - firstProfileAt
                              - lastProfileAt
                            properties:
                              value:
                                type: string
                              firstProfileAt:
                                type: string
                                format: date-time
                              lastProfileAt:
                                type: string
                                format: date-time
                          description: The most recently seen first.
                    description: By name, `instance` among them, each with its first 100 values.
                  nextOffset:
                    type: integer
                    description: Present when there is another page.
                  warnings:
                    type: array
                    items:
                      type: string
                    description: One for each damaged block, which the answer leaves out, and one
                      when light calls are merged.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/labels/{name}:
    get:
      operationId: listLabelValues
      summary: List one label's values
      parameters:
        - schema:
            type: string
            minLength: 1
          in: query
          name: workload
          required: true
          description: The name of the service or deployment.
        - schema:
            type: string
          in: query
          name: from
          required: false
          description: Inclusive. By default, the first stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: to
          required: false
          description: Inclusive. By default, the last stored profile. RFC 3339, a Unix
            time, or a form such as `now-6h`.
        - schema:
            type: string
          in: query
          name: instance
          required: false
        - schema:
            type: array
            items:
              type: string
          in: query
          name: label
          required: false
          description: "`name=value`. May repeat."
        - schema:
            type: string
          in: query
          name: sampleType
          required: false
          description: Such as `inuse_space`, `goroutine` or `cpu`. /v1/workloads lists
            them.
        - schema:
            type: integer
            minimum: 1
            maximum: 100000
            default: 1000
          in: query
          name: limit
          required: false
        - schema:
            type: integer
            minimum: 0
            default: 0
          in: query
          name: offset
          required: false
          description: The `nextOffset` of the page before.
        - schema:
            type: string
            minLength: 1
          in: path
          name: name
          required: true
          description: A label, or `instance`.
      responses:
        "200":
          description: Default Response
          content:
            application/json:
              schema:
                type: object
                required:
                  - values
                  - warnings
                properties:
                  values:
                    type: array
                    items:
                      type: object
                      required:
                        - value
                        - firstProfileAt
                        - lastProfileAt
                      properties:
                        value:
                          type: string
                        firstProfileAt:
                          type: string
                          format: date-time
                        lastProfileAt:
                          type: string
                          format: date-time
                    description: The most recently seen first.
                  nextOffset:
                    type: integer
                    description: Present when there is another page.
                  warnings:
                    type: array
                    items:
                      type: string
                    description: One for each damaged block, which the answer leaves out, and one
                      when light calls are merged.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
  /v1/workloads/{workload}:
    delete:
      operationId: deleteWorkload
      summary: Delete a workload
      description: Drops its profiles, findings, and pending and rejected uploads. A
        later upload starts it anew.
      parameters:
        - schema:
            type: string
            minLength: 1
          in: path
          name: workload
          required: true
          description: The name of the service or deployment.
      responses:
        "204":
          description: It is deleted.
        4XX:
          description: The request was refused (RFC 9457).
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
        5XX:
          description: The service could not answer. With Retry-After, send the request
            again.
          content:
            application/problem+json:
              schema:
                type: object
                required:
                  - type
                  - title
                  - status
                  - detail
                properties:
                  type:
                    type: string
                  title:
                    type: string
                  status:
                    type: integer
                  detail:
                    type: string
                    description: The cause and the remedy.
security:
  - token: []
  - {}
