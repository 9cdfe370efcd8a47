import { expect, test } from 'vitest';
import { isPublicAddress } from '../../platform/http/addresses.ts';

test.each(
  Object.entries({
    private: '10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 fc00::1 fd12::1 fec0::1',
    loopback: '127.0.0.1 127.255.255.254 ::1',
    'link-local': '169.254.0.1 fe80::1 fe80::1%eth0',
    'carrier-grade NAT': '100.64.0.0 100.127.255.255',
    multicast: '224.0.0.1 255.255.255.255 ff02::1',
    unspecified: '0.0.0.0 0.1.2.3 ::',
    reserved: '192.0.0.1 198.18.0.1 240.0.0.1 2001:db8::1',
    'wrapped IPv4': '::ffff:10.0.0.1 ::ffff:7f00:1 ::7f00:1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001::1',
    'oddly spelled': '010.0.0.1 0x7f.0.0.1 2130706433 127.1 localhost [::1]',
  }),
)('%s addresses are not public', (_kind, addresses) => {
  expect(addresses.split(' ').filter(isPublicAddress)).toEqual([]);
});

test('addresses just outside the special ranges are public', () => {
  const addresses = ['11.0.0.0', '172.15.255.255', '172.32.0.0', '100.63.255.255', '100.128.0.0', '2003::1'];
  expect(addresses.filter(isPublicAddress)).toEqual(addresses);
});
