import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';

const CLUSTER = `<DescribeClustersResponse><DescribeClustersResult><Clusters><Cluster>
  <ClusterStatus>available</ClusterStatus></Cluster></Clusters></DescribeClustersResult></DescribeClustersResponse>`;
const CALLER = `<GetCallerIdentityResponse><GetCallerIdentityResult><Account>123456789012</Account>
  <Arn>arn:aws:iam::123456789012:user/me</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>`;

// The sandbox's clock belongs to this process, so the command gets a server of its own, on which no statement ends.
test.each(['SIGINT', 'SIGTERM'] as const)(
  '%s cancels every statement, even one still being submitted',
  async (signal) => {
    const submitted: string[] = [];
    const cancelled: string[] = [];
    let held: (() => void) | undefined;
    const server = createServer(async (request, response) => {
      const body = await text(request);
      const operation = String(request.headers['x-amz-target']).split('.')[1];
      const reply = (answer: object) => response.end(JSON.stringify(answer));
      if (operation === 'ExecuteStatement') {
        const Id = `statement-${submitted.length}`;
        submitted.push(Id);
        const accept = () => reply({ Id, Status: 'STARTED' });
        if (submitted.length === 1) held = accept;
        else accept();
      } else if (operation === 'CancelStatement') {
        cancelled.push(JSON.parse(body).Id);
        reply({ Status: true });
        held?.();
        held = undefined;
      } else if (operation === 'DescribeStatement') {
        if (!child.killed) child.kill(signal);
      } else if (operation) {
        response.writeHead(400).end('{"__type":"ResourceNotFoundException"}');
      } else {
        response.end(body.includes('GetCallerIdentity') ? CALLER : CLUSTER);
      }
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => void server.close().closeAllConnections());

    const env = { ...process.env, AWS_ENDPOINT_URL: `http://127.0.0.1:${server.address().port}` };
    const child = spawn(process.execPath, ['--import', 'tsx', 'cli/main.ts', 'check', '--cluster', 'reporting'], {
      env,
    });
    const [stdout, [, endedBy]] = await Promise.all([text(child.stdout), once(child, 'exit')]);
    expect([endedBy, stdout]).toEqual([signal, '']);
    expect(submitted.length).toBeGreaterThan(1);
    expect(cancelled.sort()).toEqual(submitted.sort());
  },
);
