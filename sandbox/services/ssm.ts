import type { GetParameterRequest, GetParameterResult } from '@aws-sdk/client-ssm';
import { type Call, fail, type Service } from './service.ts';

/** Every parameter here is a SecureString. */
function GetParameter({ Name = '', WithDecryption }: GetParameterRequest, call: Call): GetParameterResult {
  const ARN = call.region.arn('ssm', `parameter/${Name.replace(/^\//, '')}`);
  call.authorize(ARN);
  const value = call.region.parameters.get(Name) ?? fail('ParameterNotFound', `Parameter ${Name} not found.`);
  const Value = WithDecryption ? value : Buffer.from(value).toString('base64');
  return { Parameter: { Name, ARN, Type: 'SecureString', Value, Version: 1 } };
}

export const ssm: Service = { name: 'ssm', rates: { GetParameter: 40 }, operations: { GetParameter } };
