package sqs

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/smithy-go"

	"mqbench/backends"
	"mqbench/backends/internal/link"
)

// access is what all clients of a broker share.
type access struct {
	endpoint    endpoint
	credentials aws.CredentialsProvider
	transport   *http.Transport
}

// newAccess reads the SDK's configuration only for AWS, so that an emulator never sees a real
// credential and no metadata service is asked.
func newAccess(ctx context.Context, at endpoint) (access, error) {
	builder := awshttp.NewBuildableClient()
	if !at.aws {
		transport := builder.GetTransport()
		transport.Proxy = nil
		return access{at, credentials.NewStaticCredentialsProvider(at.key, at.secret, ""), transport}, nil
	}
	loaded, err := config.LoadDefaultConfig(ctx, config.WithRegion(at.region), config.WithHTTPClient(builder))
	if err != nil {
		return access{}, fmt.Errorf("AWS configuration: %w", err)
	}
	if _, err := loaded.Credentials.Retrieve(ctx); err != nil {
		return access{}, backends.Denied(fmt.Errorf("no AWS credentials: %w", err))
	}
	// The loader has added any CA bundle of the user's.
	return access{at, loaded.Credentials, loaded.HTTPClient.(*awshttp.BuildableClient).GetTransport()}, nil
}

// client is the SDK's client on connections of its own.
type client struct {
	*sqs.Client
	transport *http.Transport
}

// open makes a client that keeps a connection for each of its concurrent requests.
func (a access) open(connections int, timeout time.Duration) client {
	transport := a.transport.Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost, transport.MaxConnsPerHost = connections, connections, 0
	transport.DisableCompression, transport.DialContext = true, link.Socket
	if a.endpoint.tls != nil {
		transport.TLSClientConfig = a.endpoint.tls.Clone() // For a tunnel through a proxy.
		transport.DialTLSContext = func(ctx context.Context, _, address string) (net.Conn, error) {
			return link.Connect(ctx, address, a.endpoint.tls)
		}
	}
	return client{transport: transport, Client: sqs.New(sqs.Options{
		BaseEndpoint: &a.endpoint.url, Region: a.endpoint.region, Credentials: a.credentials,
		Retryer: aws.NopRetryer{},
		// The engine has a checksum of its own in every message.
		DisableMessageChecksumValidation: true,
		HTTPClient: &http.Client{
			Transport: transport, Timeout: timeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	})}
}

func (c client) close() error {
	c.transport.CloseIdleConnections()
	return nil
}

var deniedCode = regexp.MustCompile(`AccessDenied|ClientToken|UnrecognizedClient|Signature|ExpiredToken|InvalidSecurity|Authentication`)

// classify marks refused credentials. It keeps only their error code, as AWS's text can quote the
// signed request with its session token.
func classify(err error) error {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok && deniedCode.MatchString(refusal.ErrorCode()) {
		return backends.Denied(errors.New("SQS answered " + refusal.ErrorCode()))
	}
	return link.ExplainTLS(err)
}

// refused reports whether the server turned the whole request down, throttling included.
func refused(err error) bool {
	answer, ok := errors.AsType[*awshttp.ResponseError](err)
	return ok && answer.HTTPStatusCode()/100 == 4 && answer.HTTPStatusCode() != http.StatusRequestTimeout
}

func isMissing(err error) bool { return errors.As(err, new(*types.QueueDoesNotExist)) }

// entryIDs name the entries of a batch request by their place in it.
var entryIDs = [maxEntries]string{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}

func entryError(entry types.BatchResultErrorEntry) error {
	return fmt.Errorf("SQS failed an entry: %s: %s", aws.ToString(entry.Code), aws.ToString(entry.Message))
}
