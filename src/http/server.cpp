#include "http/server.h"

#include <fmt/core.h>
#include <pthread.h>
#include <boost/asio/post.hpp>

#include <deque>
#include <thread>

#include "http/loop.h"

namespace holdfast::http {

namespace asio = boost::asio;
using asio::ip::tcp;

// The first loop also accepts, and deals connections out in turn.
struct Server::State {
  explicit State(ServerOptions options)
      : shared{std::move(options)},
        acceptor(loops.emplace_back(shared).io),
        pause(loops.front().io) {
    while (loops.size() < shared.options.threads) loops.emplace_back(shared);
  }

  void accept() {
    if (!acceptor.is_open()) return;
    Loop& loop = loops[accepted++ % loops.size()];
    acceptor.async_accept(
        loop.io.get_executor(), [this, &loop](boost::system::error_code error, Socket socket) {
          if (!error) {
            if (acceptor.is_open()) loop.adopt(std::move(socket));
            return accept();
          }
          if (!acceptor.is_open()) return;
          // Out of descriptors, most likely. Trying again at once would only spin.
          pause.expires_after(std::chrono::milliseconds(20));
          pause.async_wait([this](boost::system::error_code /*cancelled*/) { accept(); });
        });
  }

  Shared shared;
  std::deque<Loop> loops;
  tcp::acceptor acceptor;
  asio::steady_timer pause;
  tcp::endpoint endpoint;
  size_t accepted = 0;
  std::vector<std::thread> threads;
};

Server::Server(ServerOptions options) : state_(std::make_unique<State>(std::move(options))) {
  const ServerOptions& wanted = state_->shared.options;
  tcp::acceptor& acceptor = state_->acceptor;
  try {
    const tcp::endpoint endpoint = *tcp::resolver(state_->loops.front().io)
                                        .resolve(wanted.host, wanted.port, tcp::resolver::passive)
                                        .begin();
    acceptor.open(endpoint.protocol());
    acceptor.set_option(tcp::acceptor::reuse_address(true));
    acceptor.bind(endpoint);
    acceptor.listen(65'535);
    state_->endpoint = acceptor.local_endpoint();
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error(fmt::format("cannot listen on {}:{}: {}", wanted.host, wanted.port,
                                         error.code().message()));
  }
}

Server::~Server() { stop(); }

std::string Server::url() const {
  const asio::ip::address address = state_->endpoint.address();
  const std::string host = address.is_v6() ? "[" + address.to_string() + "]" : address.to_string();
  return fmt::format("http://{}:{}", host, state_->endpoint.port());
}

void Server::start(Handler& handler) {
  state_->shared.handler = &handler;
  state_->accept();
  for (Loop& loop : state_->loops) {
    pthread_setname_np(state_->threads.emplace_back([&loop] { loop.run(); }).native_handle(),
                       "http");
  }
}

void Server::stop() {
  if (state_->threads.empty()) return;
  asio::post(state_->loops.front().io, [this] {
    state_->acceptor.close();
    for (Loop& loop : state_->loops) loop.drain();
  });
  for (std::thread& thread : std::exchange(state_->threads, {})) thread.join();
}

}  // namespace holdfast::http
