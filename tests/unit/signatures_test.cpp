#include "feeds/sinks/signatures.h"

#include <gtest/gtest.h>

namespace holdfast::feeds {
namespace {

TEST(Signer, GivesTheStandardWebhooksTestVector) {
  const Signer signer("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw");
  EXPECT_EQ(signer.sign("msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, R"({"test": 2432232314})"),
            "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
}

}  // namespace
}  // namespace holdfast::feeds
