#pragma once

// One rule for each command. A rule may leave changes behind when it refuses: `decide` drops them.

#include "domain/requests.h"

namespace holdfast {

Outcome execute(Overlay& rows, const PlaceOrder& command);
Outcome execute(Overlay& rows, const ConfirmOrder& command);
Outcome execute(Overlay& rows, const CancelOrder& command);
Outcome execute(Overlay& rows, const ExtendOrder& command);
Outcome execute(Overlay& rows, const AmendOrder& command);
Outcome execute(Overlay& rows, const ShipOrder& command);
Outcome execute(Overlay& rows, const ExtendHolds& command);
Outcome execute(Overlay& rows, const SettleRefund& command);
Outcome execute(Overlay& rows, const Adjust& command);
Outcome execute(Overlay& rows, const ReceiveReturn& command);
Outcome execute(Overlay& rows, const CountStock& command);
Outcome execute(Overlay& rows, const TransferStock& command);
Outcome execute(Overlay& rows, const StartFreeze& command);
Outcome execute(Overlay& rows, const EndFreeze& command);
Outcome execute(Overlay& rows, const SetItem& command);
Outcome execute(Overlay& rows, const SetWarehouse& command);
Outcome execute(Overlay& rows, const SetSale& command);
Outcome execute(Overlay& rows, const Intervene& command);
Outcome execute(Overlay& rows, const ReportFindings& command);
Outcome execute(Overlay& rows, const Repair& command);
Outcome execute(Overlay& rows, const NoteBackup& command);
Outcome execute(Overlay& rows, const SetSink& command);
Outcome execute(Overlay& rows, const ControlSink& command);
Outcome execute(Overlay& rows, const SettleParked& command);
Outcome execute(Overlay& rows, const Ref<LeaseSink>& command);
Outcome execute(Overlay& rows, const NoteSinkLag& command);
Outcome execute(Overlay& rows, const ShowSinks& command);
Outcome execute(Overlay& rows, const ChangeKey& command);
Outcome execute(Overlay& rows, const ShowKeys& command);
Outcome execute(Overlay& rows, const LoadOrder& command);
Outcome execute(Overlay& rows, const LoadReturn& command);
Outcome execute(Overlay& rows, const ShowRow& command);
Outcome execute(Overlay& rows, const ShowStock& command);
Outcome execute(Overlay& rows, const ShowWarehouse& command);
Outcome execute(Overlay& rows, const ShowAvailability& command);
Outcome execute(Overlay& rows, const Timer& timer);

}  // namespace holdfast
