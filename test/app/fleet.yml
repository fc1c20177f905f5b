schedule: 10m
slack:
  webhookParameter: /team/slack
  routes: [{ webhookParameter: /team/orders, feeds: ["orders_*"] }]
alarms:
  subscribe: [oncall@example.com, "https://pager.example.com/${key}"]
warehouses:
  - workgroup: analytics
    workgroupId: 11111111-1111-4111-8111-111111111111
    buckets: [landing]
    jobs:
      prices_in: { source: "s3://vendor-drop/${env:HOME}/" }
  - cluster: reports
    region: eu-west-1
    dbUser: watcher
    buckets: [reports-landing]
  - workgroup: analytics
    roleArn: arn:aws:iam::210987654321:role/monitoring/ingest-watch
  - cluster: vault
    region: eu-west-1
    roleArn: arn:aws:iam::210987654321:role/monitoring/ingest-watch
    secretArn: arn:aws:secretsmanager:eu-west-1:210987654321:secret:vault-AbCdEf
