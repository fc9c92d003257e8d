package store

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

// identity is where the keys for S3 come from.
type identity int

const (
	anonymous     identity = iota
	fromVariables          // AWS_ACCESS_KEY_ID and its companions
	fromProfile            // the shared files: keys, SSO or a credential process
	fromPlatform           // a role that EKS or ECS announces in variables
	fromInstance           // the role of an EC2 instance, from its metadata service
)

// awsSettings is what the AWS variables and the shared files say.
type awsSettings struct {
	endpoint *url.URL // nil for AWS itself
	region   string
	identity identity
}

// chooseSettings applies the AWS CLI's order of precedence, except that the
// metadata service is never asked when a custom endpoint is set: its keys
// would be of no use there, and must not be sent there.
func chooseSettings(env func(string) string, profile map[string]string) (awsSettings, error) {
	s := awsSettings{region: cmp.Or(env("AWS_REGION"), env("AWS_DEFAULT_REGION"), profile["region"])}
	if text := cmp.Or(env("AWS_ENDPOINT_URL_S3"), env("AWS_ENDPOINT_URL"), profile["endpoint_url"]); text != "" {
		u, err := url.Parse(text)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.Trim(u.Path, "/") != "" {
			return s, errors.New("AWS_ENDPOINT_URL must be http://HOST[:PORT] or https://HOST[:PORT], with no keys or path")
		}
		s.endpoint = u
	}
	switch id, secret := env("AWS_ACCESS_KEY_ID"), env("AWS_SECRET_ACCESS_KEY"); {
	case id != "" && secret != "":
		s.identity = fromVariables
	case id != "" || secret != "":
		return s, errors.New("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither")
	case env("AWS_PROFILE") != "" && len(profile) == 0:
		return s, fmt.Errorf("AWS_PROFILE names %q, which is in neither ~/.aws/config nor ~/.aws/credentials", env("AWS_PROFILE"))
	case profile["role_arn"] != "":
		return s, errors.New("an AWS profile with role_arn is not supported: run `aws configure export-credentials --format env` and set those variables")
	case cmp.Or(profile["aws_access_key_id"], profile["sso_session"], profile["sso_role_name"], profile["credential_process"]) != "":
		s.identity = fromProfile
	case cmp.Or(env("AWS_WEB_IDENTITY_TOKEN_FILE"), env("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), env("AWS_CONTAINER_CREDENTIALS_FULL_URI")) != "":
		s.identity = fromPlatform
	case s.endpoint == nil && !strings.EqualFold(env("AWS_EC2_METADATA_DISABLED"), "true"):
		s.identity = fromInstance
	}
	return s, nil
}

// readProfile merges the chosen profile's keys from the two shared files.
func readProfile() (map[string]string, error) {
	home, _ := os.UserHomeDir()
	files, err := ini.LoadSources(ini.LoadOptions{Loose: true, AllowNestedValues: true},
		cmp.Or(os.Getenv("AWS_CONFIG_FILE"), filepath.Join(home, ".aws", "config")),
		cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), filepath.Join(home, ".aws", "credentials")))
	if err != nil { // it quotes the line, which may hold a key
		return nil, errors.New("~/.aws/config or ~/.aws/credentials is unreadable or malformed")
	}
	name := cmp.Or(os.Getenv("AWS_PROFILE"), "default")
	profile := files.Section("profile " + name).KeysHash()
	for key, value := range files.Section(name).KeysHash() {
		profile[key] = value
	}
	return profile, nil
}

// requestAttempts rides out a hiccup. A longer fault is the queue's to retry.
const requestAttempts = 4

func connectS3() (*minio.Core, error) {
	profile, err := readProfile()
	if err != nil {
		return nil, err
	}
	s, err := chooseSettings(os.Getenv, profile)
	if err != nil {
		return nil, err
	}
	options := &minio.Options{Secure: true, Region: s.region, MaxRetries: requestAttempts}
	host := "s3.amazonaws.com"
	if s.endpoint != nil {
		host, options.Secure = s.endpoint.Host, s.endpoint.Scheme == "https"
	}
	switch s.identity {
	case fromVariables:
		options.Creds = credentials.NewEnvAWS()
	case fromProfile:
		options.Creds = credentials.NewFileAWSCredentials("", "")
	case fromPlatform:
		options.Creds = credentials.NewIAM("")
	case fromInstance:
		direct := &http.Client{Transport: &http.Transport{}, Timeout: 2 * time.Second} // never through a proxy
		options.Creds = credentials.New(&optionalRole{Provider: &credentials.IAM{Client: direct}})
	}
	if options.Transport, err = newTransport(options.Secure, cmp.Or(os.Getenv("AWS_CA_BUNDLE"), profile["ca_bundle"])); err != nil {
		return nil, err
	}
	return minio.NewCore(host, options)
}

func newTransport(secure bool, bundle string) (*http.Transport, error) {
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns // or most parallel requests begin with a handshake
	if secure && bundle != "" {
		pem, err := os.ReadFile(bundle)
		if err != nil {
			return nil, fmt.Errorf("AWS_CA_BUNDLE: %w", err)
		}
		transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem)
	}
	return transport, nil
}

// optionalRole goes on unsigned, as public buckets allow, on a machine that has
// no role, and does not wait for the same answer before each request. Once
// there has been a role, its absence is a passing fault.
type optionalRole struct {
	credentials.Provider
	found    bool
	askAgain time.Time
}

func (r *optionalRole) RetrieveWithCredContext(c *credentials.CredContext) (credentials.Value, error) {
	keys, err := r.Provider.RetrieveWithCredContext(c)
	switch r.found = r.found || err == nil; {
	case err == nil:
		return keys, nil
	case r.found:
		return keys, Passing(err)
	}
	r.askAgain = time.Now().Add(time.Minute)
	return credentials.Value{SignerType: credentials.SignatureAnonymous}, nil
}

func (r *optionalRole) IsExpired() bool {
	if r.found {
		return r.Provider.IsExpired()
	}
	return time.Now().After(r.askAgain)
}
