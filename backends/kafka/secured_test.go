package kafka

import (
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"strconv"
	"strings"
	"testing"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl/plain"

	"mqbench/backends"
	"mqbench/backends/backendtest"
	"mqbench/backends/internal/link/linktest"
	"mqbench/internal/brokertest"
)

const securedSettings = `
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:mqbench;User:app;User:CN=app
ssl.keystore.type=PEM
ssl.keystore.location=%[1]s/broker.pem
ssl.truststore.type=PEM
ssl.truststore.location=%[1]s/ca.pem
listener.name.mutual.ssl.client.auth=required
listener.name.secure.ssl.client.auth=required
listener.name.secure.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.secure.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_app=%[2]s user_guest=%[2]s;
listener.name.secure.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.secure.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
`

// startSecured adds a listener with TLS and SASL, and one with TLS alone. Both want a client certificate.
func startSecured(t *testing.T, ca linktest.Authority) (s backendtest.Subject, withSASL, withoutSASL string) {
	const mutualPort = "mutual"
	backend := Backend
	backend.Program = func(t backends.Target) backends.Program {
		p := program(t)
		p.Ports = append(p.Ports, mutualPort)
		return p
	}
	s, withSASL = brokertest.StartSecured(t, backend, backends.Target{Durability: backends.Written}, ca.Files, func(site backends.Site, r *backends.Recipe) {
		self := site.Peers[0]
		r.Files["server.properties"] = strings.NewReplacer(
			"listeners=", "listeners=SECURE://"+self.Address(brokertest.SecurePort)+",MUTUAL://"+self.Address(mutualPort)+",",
			"protocol.map=", "protocol.map=SECURE:SASL_SSL,MUTUAL:SSL,",
		).Replace(r.Files["server.properties"]) + fmt.Sprintf(securedSettings, site.Config, strconv.QuoteToASCII(linktest.OddPassword))
		for name, digest := range map[string]func() hash.Hash{"SCRAM-SHA-256": sha256.New, "SCRAM-SHA-512": sha512.New} {
			salted, err := pbkdf2.Key(digest, linktest.OddPassword, []byte("salt"), 4096, digest().Size())
			must(t, err)
			encode := base64.StdEncoding.EncodeToString
			r.Setup[0] = append(r.Setup[0], "--add-scram",
				fmt.Sprintf("%s=[name=app,iterations=4096,salt=%q,saltedpassword=%q]", name, encode([]byte("salt")), encode(salted)))
		}
	})
	return s, withSASL, s.Endpoint.Ports[0][mutualPort]
}

func TestSecured(t *testing.T) {
	t.Parallel()
	ca := linktest.NewAuthority(t)
	s, address, mutual := startSecured(t, ca)
	app, query := "kafka+ssl://"+linktest.Login("app"), "?"+ca.Query()
	transport := &kafkago.Transport{SASL: plain.Mechanism{Username: backends.User, Password: s.Endpoint.Password}}
	defer transport.CloseIdleConnections()
	admin := &kafkago.Client{Addr: kafkago.TCP(s.Endpoint.Addresses[0]), Transport: transport}

	guest := backends.Target{URL: "kafka+ssl://" + linktest.Login("guest") + address + query}
	linktest.Expect(t, Backend, guest, "access denied")
	grant(t, admin, kafkago.ResourceTypeTopic, kafkago.ACLOperationTypeRead, kafkago.ACLOperationTypeWrite)
	grant(t, admin, kafkago.ResourceTypeGroup, kafkago.ACLOperationTypeRead)
	linktest.Expect(t, Backend, guest, "access denied")

	for _, client := range clients {
		t.Run(client, func(t *testing.T) {
			options := backends.Options{optionClient: client}
			ca.ExpectTLS(t, Backend, backends.Target{URL: app + address, Options: options})
			linktest.ExpectURLs(t, Backend, options, map[string]linktest.Case{
				"SCRAM-SHA-256":     {app + address + query + "&sasl=scram-sha-256"},
				"SCRAM-SHA-512":     {app + address + query + "&sasl=SCRAM-SHA-512"},
				"certificate alone": {"kafka+ssl://" + mutual + query},
				"second host":       {app + linktest.Unreachable(t) + "," + address + query},
				"wrong for PLAIN":   {"kafka+ssl://app:w:o@" + address + query, "access denied"},
				"wrong for SCRAM":   {"kafka+ssl://app:w:o@" + address + query + "&sasl=scram-sha-512", "access denied"},
				"no login":          {"kafka+ssl://" + address + query, "the login that it requires"},
			})
			guest.Options = options
			t.Run("an account that may only read and write", func(t *testing.T) { backendtest.Borrow(t, s, linktest.External(t, Backend, guest)) })
		})
	}
	t.Run("topics that would lose messages", func(t *testing.T) { lossyTopics(t, s, admin) })
}

func grant(t *testing.T, admin *kafkago.Client, resource kafkago.ResourceType, operations ...kafkago.ACLOperationType) {
	for _, operation := range operations {
		answer, err := admin.CreateACLs(patient(t), &kafkago.CreateACLsRequest{ACLs: []kafkago.ACLEntry{{
			Principal: "User:guest", Host: "*", PermissionType: kafkago.ACLPermissionTypeAllow, Operation: operation,
			ResourceType: resource, ResourcePatternType: kafkago.PatternTypePrefixed, ResourceName: "mqbench_",
		}}})
		must(t, err)
		must(t, errors.Join(answer.Errors...))
	}
}

func lossyTopics(t *testing.T, s backendtest.Subject, admin *kafkago.Client) {
	for setting, value := range map[string]string{"cleanup.policy": "compact", "retention.bytes": "1000000"} {
		q := backendtest.NewQueue()
		q.Existing = setting
		_, err := admin.CreateTopics(patient(t), &kafkago.CreateTopicsRequest{Topics: []kafkago.TopicConfig{{
			Topic: q.Existing, NumPartitions: 1, ReplicationFactor: 1, ConfigEntries: []kafkago.ConfigEntry{{ConfigName: setting, ConfigValue: value}},
		}}})
		must(t, err)
		backendtest.Eventually(t, "the topic", func(ctx context.Context) error { _, err := s.Broker.Inspect(ctx, q); return err })
		if _, err := s.Broker.(backends.Adopter).Adopt(patient(t), q); err == nil || !strings.Contains(err.Error(), "messages could") {
			t.Errorf("%s=%s gave %v", setting, value, err)
		}
	}
}
