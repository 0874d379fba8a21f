import { describe, test } from 'vitest';
import { checks, LAWS, runCheck, unmetNeeds } from '../src/conformance/index.ts';
import { bridgeSubject } from './support/subjects.ts';

describe('across a bridge', () => {
  const subject = bridgeSubject();
  for (const check of checks.filter((each) => unmetNeeds(each, subject).length === 0))
    test.concurrent(`${LAWS[check.law]}: ${check.name}`, () => runCheck(check, subject));
});
